; One function, as Clang describes it. The test fills in the DWARF version, the
; directory that the compiler ran in, the unit's file, and the function's file.
define void @f() !dbg !4 {
  ret void, !dbg !6
}

!llvm.module.flags = !{!0, !1}
!llvm.dbg.cu = !{!2}
!0 = !{i32 7, !"Dwarf Version", i32 $VERSION}
!1 = !{i32 2, !"Debug Info Version", i32 3}
; debug/dwarf fails on a unit whose strings are shorter than their offsets, so it needs a producer.
!2 = distinct !DICompileUnit(language: DW_LANG_C11, producer: "a test of source paths", file: !DIFile(directory: "$DIR", filename: "$UNIT"), emissionKind: FullDebug)
!3 = !DIFile(directory: "$DIR", filename: "$FILE")
!4 = distinct !DISubprogram(name: "f", file: !3, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !2)
!5 = !DISubroutineType(types: !{null})
!6 = !DILocation(line: 2, scope: !4)
