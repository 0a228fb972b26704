package perfdata

import (
	"bytes"
	"io"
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

// readFeatures takes what is there: a file that is cut short has lost them. present has a
// bit for each entry of the table at offset. It returns where the last feature ends.
func (f *File) readFeatures(r io.ReaderAt, present []byte, offset uint64) (end uint64) {
	end = offset
	for feature := range 8 * uint64(len(present)) {
		if present[feature/8]>>(feature%8)&1 == 0 {
			continue
		}
		isKnown := feature <= featureClock
		entry, _ := extent{offset, extentSize}.read(r)
		offset += extentSize
		if len(entry) < extentSize {
			f.cutInFeatures = f.cutInFeatures || isKnown
			break
		}
		place := nextExtent(&bytescan.Scanner{Rest: entry})
		end = max(end, place.offset+place.size)
		if !isKnown {
			continue
		}
		data, err := place.read(r)
		if err == nil {
			f.setFeature(feature, data)
		}
		f.cutInFeatures = f.cutInFeatures || err == ErrCutShort
	}
	return end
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
