package profile_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/fxprof/fxprof/internal/test/profiletest"
	"github.com/fxprof/fxprof/profile"
)

// callWithZeros calls a method with zero arguments, and reads any iterator to its end.
// It returns what the method panicked with, or else the error that it returned.
func callWithZeros(method reflect.Value) (outcome any, panicked bool) {
	defer func() {
		if r := recover(); r != nil {
			outcome, panicked = r, true
		}
	}()
	var args []reflect.Value
	for in := range method.Type().Ins() {
		args = append(args, reflect.Zero(in))
	}
	if method.Type().IsVariadic() {
		args = args[:len(args)-1]
	}
	for _, result := range method.Call(args) {
		switch {
		case result.Kind() == reflect.Func && result.Type().CanSeq2():
			for range result.Seq2() {
			}
		case result.Kind() == reflect.Func:
			for range result.Seq() {
			}
		case result.Type() == reflect.TypeFor[error]():
			outcome = result.Interface()
		}
	}
	return outcome, false
}

func TestNilAndZeroReceiversSayWhy(t *testing.T) {
	t.Parallel()
	for _, zero := range []any{new(profile.Profile), new(profile.Process), new(profile.Thread), new(profile.Counter)} {
		for _, receiver := range []reflect.Value{reflect.ValueOf(zero), reflect.Zero(reflect.TypeOf(zero))} {
			for m, method := range receiver.Methods() {
				want := "the " + receiver.Type().Elem().Name() + " is nil or zero: make one with"
				if outcome, _ := callWithZeros(method); !strings.Contains(fmt.Sprint(outcome), want) {
					t.Errorf("%v.%s gives %v", receiver.Type(), m.Name, outcome)
				}
			}
		}
	}
}

func TestZeroArgumentsLeaveAProfileThatLoads(t *testing.T) {
	t.Parallel()
	for kind := range 4 {
		fresh := func() (fixture, reflect.Value) {
			f := newFixture()
			f.th.AddSample(ms, f.stack("a"), 0)
			return f, reflect.ValueOf([]any{f.Profile, f.proc, f.th, f.proc.AddCounter(profile.CounterInfo{Name: "c"})}[kind])
		}
		_, pattern := fresh()
		for m := range pattern.Type().Methods() {
			f, receiver := fresh()
			if outcome, panicked := callWithZeros(receiver.Method(m.Index)); panicked {
				t.Errorf("%v.%s panics: %v", receiver.Type(), m.Name, outcome)
			}
			if got := profiletest.Weights(mustRead(t, profiletest.MisusedJSON(t, f.Profile))); got["a"] < 1 {
				t.Errorf("after %v.%s the sample is gone: %v", receiver.Type(), m.Name, got)
			}
		}
	}
}
