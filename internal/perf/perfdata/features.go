package perfdata

import (
	"bytes"
	"io"
	"math/bits"
	"strings"
	"time"

	"github.com/fxprof/fxprof/internal/fileio/bytescan"
)

// Features are what perf noted about a recording. Any may be missing.
type Features struct {
	Release, Arch, CPU string // the first two as uname has them
	CPUs               int
	CommandLine        []string          // perf's own
	BuildIDs           map[string][]byte // by path, and the kernel's by KernelName
	// ClockZero is when the clock of the records showed 0.
	ClockZero time.Time

	inDirectory, cutInFeatures bool
}

// The numbers of features.
const (
	featureBuildIDs    = 2
	featureRelease     = 4
	featureArch        = 6
	featureCPUs        = 7
	featureCPU         = 8
	featureCommandLine = 11
	featureEventNames  = 12
	featureDirectory   = 24
	featureClock       = 29
)

// readFeatures takes what is there: a file that is cut short has lost them.
func (f *File) readFeatures(r io.ReaderAt, present, offset uint64) {
	for feature := range uint64(featureClock + 1) {
		if present>>feature&1 == 0 {
			continue
		}
		entry, _ := extent{offset, extentSize}.read(r)
		offset += extentSize
		if len(entry) < extentSize {
			f.cutInFeatures = true
			return
		}
		data, err := nextExtent(&bytescan.Scanner{Rest: entry}).read(r)
		if err == nil {
			f.setFeature(feature, data)
		}
		f.cutInFeatures = f.cutInFeatures || err == ErrCutShort
	}
}

// isFollowedByAnother reports whether a second perf.data comes after the last feature.
// present has a bit for each entry of the table at offset.
func isFollowedByAnother(r io.ReaderAt, present []byte, offset uint64) bool {
	var count uint64
	for _, b := range present {
		count += uint64(bits.OnesCount8(b))
	}
	table, _ := extent{offset, count * extentSize}.read(r)
	end := offset
	for s := (bytescan.Scanner{Rest: table}); len(s.Rest) >= extentSize; {
		feature := nextExtent(&s)
		end = max(end, feature.offset+feature.size)
	}
	next, _ := extent{end, uint64(len(magic))}.read(r)
	return Is(next)
}

func (f *File) setFeature(feature uint64, data []byte) {
	s := &bytescan.Scanner{Rest: data}
	text := func() string { return (&bytescan.Scanner{Rest: s.Bytes(uint64(s.U32()))}).Text() }
	switch feature {
	case featureBuildIDs:
		for len(s.Rest) >= headerSize {
			f.addBuildID(s.Bytes(max(uint64(le.Uint16(s.Rest[6:])), headerSize)))
		}
	case featureRelease:
		f.Release = text()
	case featureArch:
		f.Arch = text()
	case featureCPUs:
		s.U32() // those that are configured
		f.CPUs = int(s.U32() % (1 << 31))
	case featureCPU:
		f.CPU = text()
	case featureCommandLine:
		for n := s.U32(); n > 0 && len(s.Rest) > 0; n-- {
			f.CommandLine = append(f.CommandLine, text())
		}
	case featureEventNames:
		n, attrSize := s.U32(), uint64(s.U32())
		for _, e := range f.Events[:min(uint64(n), uint64(len(f.Events)))] {
			s.Bytes(attrSize)
			ids := uint64(s.U32())
			name := text()
			if name != "" {
				e.Name = name
			}
			s.Bytes(8 * ids)
		}
	case featureDirectory:
		f.inDirectory = true
	case featureClock:
		s.U64() // the version and the clock's id
		wall, clock := s.U64(), s.U64()
		if !s.Short {
			f.ClockZero = time.Unix(0, int64(wall-clock))
		}
	}
}

// KernelName is what perf calls the kernel.
const KernelName = "[kernel.kallsyms]"

// addBuildID reads a perf_record_header_build_id.
func (f *File) addBuildID(record []byte) {
	const longest, afterPID = 20, headerSize + 4
	const hasSize, mode, inKernel, inUserSpace = 1 << 15, 7, 1, 2 // in the misc field
	s := bytescan.At(record, afterPID)
	id, path := s.Bytes(longest+4), s.Text()
	if s.Short {
		return
	}
	misc := le.Uint16(record[4:])
	if misc&mode > inUserSpace {
		return // a virtual machine's file, which may have the path of one of the host's
	}
	if isModule := strings.HasPrefix(path, "[") || strings.Contains(path, ".ko"); misc&mode == inKernel && !isModule {
		path = KernelName // perf gives the path of a vmlinux if it had one
	}
	if misc&hasSize != 0 {
		id = id[:min(id[longest], longest)]
	} else { // before Linux 5.10, a shorter one is padded
		id = id[:(len(bytes.TrimRight(id[:longest], "\x00"))+3)&^3]
	}
	if f.BuildIDs == nil {
		f.BuildIDs = map[string][]byte{}
	}
	f.BuildIDs[path] = bytes.Clone(id)
}
