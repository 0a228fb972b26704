// Package guest runs commands as root on Debian's arm64 kernel, emulated by qemu
// with no network. Tests use it for arm64 itself, and for what they may not do
// on their own machine, such as recording a whole host.
//
//	m := guest.Machine{Programs: []string{guest.Sampler(t), guest.Compile(t, "spin", "testdata/spin.c")}}
//	out := m.Run(t, "sampler record -o spin.json -- spin")
//	out.Commands[0].Must(t)
//	p := profiletest.ReadFile(t, out.File("spin.json"))
//
// A boot takes seconds, so give one Run many commands.
package guest
