# For gdb: prints the calls that are inlined at each address on standard input, outermost first.
import json
import sys

for word in sys.stdin:
    address = int(word, 16)
    block, calls = gdb.block_for_pc(address), []
    # The method of a local class is nested in a function whose code is elsewhere.
    while block and block.start <= address < block.end:
        f = block.function
        if f:
            calls.insert(0, {"Function": f.linkage_name, "File": f.symtab.fullname(), "Line": f.line})
        block = block.superblock
    print(json.dumps(calls[1:]))
