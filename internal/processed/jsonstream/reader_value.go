package jsonstream

import "slices"

// A Value is a small JSON value of any shape. The zero Value is one that is missing.
type Value struct {
	Kind   Kind
	Bool   bool
	Number Number
	Text   string
	Key    string  // if it is a member of an object
	Items  []Value // the elements or the members
}

// Get returns the member of an object with that key. As in JavaScript, the last
// of several wins.
func (v Value) Get(key string) Value {
	for _, item := range slices.Backward(v.Items) {
		if item.Key == key {
			return item
		}
	}
	return Value{}
}

// Value reads a value of up to MaxValues parts.
func (r *Reader) Value() Value {
	r.values = 0
	return r.value(true)
}

// Skip reads a value of any size and drops it.
func (r *Reader) Skip() {
	switch r.Kind() {
	case Array:
		for range r.Elements() {
			r.Skip()
		}
	case Object:
		for range r.Members() {
			r.Skip()
		}
	default:
		r.values = 0
		r.value(false)
	}
}

// Raw reads a value of up to MaxValues parts, and appends its text to dst.
func (r *Reader) Raw(dst []byte) []byte {
	r.peek()
	r.capturing, r.captured, r.captureFrom, r.values = true, dst, r.at, 0
	r.value(false)
	dst = append(r.captured, r.buf[r.captureFrom:r.at]...)
	r.capturing, r.captured = false, nil
	return dst
}

func (r *Reader) value(keep bool) Value {
	r.values++
	if r.values > MaxValues {
		r.Fail("an object has more than the limit of %d parts", MaxValues)
	}
	v := Value{Kind: r.Kind()}
	addItem := func(key string) {
		if item := r.value(keep); keep {
			item.Key = key
			v.Items = append(v.Items, item)
		}
	}
	switch v.Kind {
	case Null:
		r.Null()
	case Bool:
		v.Bool = r.Bool()
	case Numeric:
		v.Number = r.Number()
	case String:
		if text := r.Bytes(); keep {
			v.Text = string(text)
		}
	case Array:
		for range r.Elements() {
			addItem("")
		}
	case Object:
		for key := range r.Members() {
			addItem(key)
		}
	}
	return v
}
