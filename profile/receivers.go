package profile

import "errors"

// A nil or zero Profile, Process, Thread or Counter has no profile in which to record the
// misuse, and to go on would lose all that is added without a sign. So its methods panic
// with one of these, or return it if they return an error.
var (
	errNoProfile = errors.New("profile: the Profile is nil or zero: make one with profile.New or profile.Read")
	errNoProcess = errors.New("profile: the Process is nil or zero: make one with Profile.AddProcess")
	errNoThread  = errors.New("profile: the Thread is nil or zero: make one with Process.AddThread")
	errNoCounter = errors.New("profile: the Counter is nil or zero: make one with Process.AddCounter")
)

func (p *Profile) isMade() bool { return p != nil && p.owner != 0 }

func (p *Profile) mustExist() *Profile {
	if !p.isMade() {
		panic(errNoProfile)
	}
	return p
}

func (proc *Process) mustExist() *Process {
	if proc == nil || proc.profile == nil {
		panic(errNoProcess)
	}
	return proc
}

func (th *Thread) mustExist() *Thread {
	if th == nil || th.process == nil {
		panic(errNoThread)
	}
	return th
}

func (c *Counter) mustExist() *Counter {
	if c == nil || c.profile == nil {
		panic(errNoCounter)
	}
	return c
}
