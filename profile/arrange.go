package profile

// ArrangeOptions say how [Profile.Arrange] lays out the tracks. The zero ArrangeOptions work.
type ArrangeOptions struct {
	// KeepTracks gives every process and thread a track of its own, however many there are.
	KeepTracks bool
}

// Arrange makes the profile open on an overview. It holds for what is added later too,
// and passes to the result of [Profile.Cut].
func (p *Profile) Arrange(options ArrangeOptions) { p.arrangement = &options }
