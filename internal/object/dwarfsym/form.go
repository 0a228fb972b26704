package dwarfsym

import "github.com/fxprof/fxprof/internal/fileio/bytescan"

// A form says how a value is stored. The names are those of DW_FORM_*.
type form uint16

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef1          form = 0x11
	formRef2          form = 0x12
	formRef4          form = 0x13
	formRef8          form = 0x14
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formRefSup4       form = 0x1c
	formStrpSup       form = 0x1d
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formRefSig8       form = 0x20
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
	formRefSup8       form = 0x24
	formStrx1         form = 0x25
	formStrx2         form = 0x26
	formStrx3         form = 0x27
	formStrx4         form = 0x28
	formAddrx1        form = 0x29
	formAddrx2        form = 0x2a
	formAddrx3        form = 0x2b
	formAddrx4        form = 0x2c

	formGNUAddrIndex    form = 0x1f01
	formGNUStrIndex     form = 0x1f02
	formGNURefAlt       form = 0x1f20
	formGNUStrpAlt      form = 0x1f21
	formLLVMAddrxOffset form = 0x2001
)

// An encoding is how a unit or a line table stores its numbers.
type encoding struct {
	version                 uint16
	addressSize, offsetSize uint8
	bigEndian               bool
}

// A reader reads the fields of one section. Like its Scanner, it sets Short on
// anything that it cannot read.
type reader struct {
	bytescan.Scanner
	encoding
	end uint64 // the offset in the section at which Rest ends
}

func (e encoding) readerAt(section []byte, offset uint64) reader {
	return reader{bytescan.At(section, offset), e, uint64(len(section))}
}

func (r *reader) position() uint64 { return r.end - uint64(len(r.Rest)) }

func (r *reader) fail() { r.Rest, r.Short = nil, true }

// number reads an unsigned number of up to 8 bytes.
func (r *reader) number(size uint8) (n uint64) {
	for i, b := range r.Bytes(uint64(size)) {
		if r.bigEndian {
			n = n<<8 | uint64(b)
		} else {
			n |= uint64(b) << (8 * i)
		}
	}
	return n
}

func (r *reader) offset() uint64  { return r.number(r.offsetSize) }
func (r *reader) address() uint64 { return r.number(r.addressSize) }

// limitToLength reads the length that starts a unit or a line table, which also
// tells the size of its offsets, and ends the reader there.
func (r *reader) limitToLength() {
	const dwarf64 = 0xffff_ffff
	r.offsetSize = 4
	length := r.offset()
	if length == dwarf64 {
		r.offsetSize = 8
		length = r.offset()
	}
	r.end = r.position() + length
	r.Rest = r.Bytes(length)
}

// A value is an attribute as it is stored. The zero value is an absent one.
type value struct {
	form   form
	addend uint32 // to an indexed address
	number uint64 // of formString, the offset of the text
}

func (v value) present() bool { return v.form != 0 }

// value reads one value. It folds the forms that differ only in size or vendor into
// formStrx, formAddrx, formRefUdata, formRefSup8 and formStrpSup, and skips blocks.
func (r *reader) value(f form) value {
	if f == formIndirect {
		f = form(r.ULEB())
	}
	v := value{form: f}
	switch f {
	case formData1, formFlag:
		v.number = uint64(r.U8())
	case formData2:
		v.number = r.number(2)
	case formData4:
		v.number = r.number(4)
	case formData8, formRefSig8, formRefSup8:
		v.number = r.number(8)
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx:
		v.number = r.ULEB()
	case formSdata:
		v.number = uint64(r.SLEB())
	case formAddr:
		v.number = r.address()
	case formStrp, formLineStrp, formStrpSup, formSecOffset:
		v.number = r.offset()
	case formRefAddr:
		if r.version == 2 {
			v.number = r.address()
		} else {
			v.number = r.offset()
		}
	case formRef1, formRef2, formRef4, formRef8:
		v = value{form: formRefUdata, number: r.number(1 << (f - formRef1))}
	case formRefSup4:
		v = value{form: formRefSup8, number: r.number(4)}
	case formGNURefAlt:
		v = value{form: formRefSup8, number: r.offset()}
	case formGNUStrpAlt:
		v = value{form: formStrpSup, number: r.offset()}
	case formStrx1, formStrx2, formStrx3, formStrx4:
		v = value{form: formStrx, number: r.number(uint8(f-formStrx1) + 1)}
	case formGNUStrIndex:
		v = value{form: formStrx, number: r.ULEB()}
	case formAddrx1, formAddrx2, formAddrx3, formAddrx4:
		v = value{form: formAddrx, number: r.number(uint8(f-formAddrx1) + 1)}
	case formGNUAddrIndex:
		v = value{form: formAddrx, number: r.ULEB()}
	case formLLVMAddrxOffset:
		v = value{form: formAddrx, number: r.ULEB()}
		v.addend = uint32(r.number(4))
	case formString:
		v.number = r.position()
		for r.U8() != 0 {
		}
	case formBlock1:
		r.Bytes(r.number(1))
	case formBlock2:
		r.Bytes(r.number(2))
	case formBlock4:
		r.Bytes(r.number(4))
	case formBlock, formExprloc:
		r.Bytes(r.ULEB())
	case formData16:
		r.Bytes(16)
	case formFlagPresent, formImplicitConst:
	default:
		r.fail()
	}
	return v
}
