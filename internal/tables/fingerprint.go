package tables

import (
	"math/bits"
	"math/rand/v2"
	"sync"
	"unsafe"
)

// A fingerprint stands for a list of words, a version and a group. It is keyed at random for each
// run of the program, and no key ever leaves it. For any two different inputs, the chance
// that their fingerprints are equal is below 2^-102:
//
// Each of its two halves has keys of its own, and takes two steps.
//
//  1. NH (Black, Halevi, Krawczyk, Krovetz and Rogaway, "UMAC", 1999) adds a key to each
//     word, multiplies the words in pairs, and sums the products modulo 2^128. The first pair
//     is the version, and the group above the length. Two inputs with as many pairs get the same sum with a
//     chance of at most 2^-64. If one has more, its last product is independent of all else,
//     and has any given value with a chance of at most 2^-63.
//  2. Multiply-shift (Dietzfelbinger, Hagerup, Katajainen and Penttonen, 1997) multiplies
//     the sum by an odd key modulo 2^128 and keeps the top n bits. Two different sums get
//     the same bits with a chance of at most 2^(1-n).
//
// The first half keeps 64 bits and the second 42. As they are independent, the bound
// is (2^-63 + 2^-63) * (2^-63 + 2^-41).
type fingerprint struct{ first, second uint64 }

const secondHalfBits = 42

// maxFingerprintWords is the longest list that has a fingerprint.
const maxFingerprintWords = 1 << 13

type fingerprintKeys struct {
	multipliers [2]uint128
	header      pairKeys
	pairs       [maxFingerprintWords / 2]pairKeys
}

// pairKeys are those of two words, for the first half and then for the second.
type pairKeys [4]uint64

type uint128 struct{ high, low uint64 }

var sharedKeys = sync.OnceValue(func() *fingerprintKeys {
	random := func() pairKeys { return pairKeys{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()} }
	m := random()
	keys := &fingerprintKeys{multipliers: [2]uint128{{m[0], m[1] | 1}, {m[2], m[3] | 1}}, header: random()}
	for i := range keys.pairs {
		keys.pairs[i] = random()
	}
	return keys
})

func (keys *fingerprintKeys) fingerprint(words []uint64, version, group uint64) fingerprint {
	shape := group<<16 | uint64(len(words))
	first := uint128{}.plusProduct(version+keys.header[0], shape+keys.header[1])
	second := uint128{}.plusProduct(version+keys.header[2], shape+keys.header[3])
	pairs := pairsOf(words)
	wordKeys := keys.pairs[:len(pairs)]
	for i := range pairs {
		k, pair := &wordKeys[i], &pairs[i]
		first = first.plusProduct(pair[0]+k[0], pair[1]+k[1])
		second = second.plusProduct(pair[0]+k[2], pair[1]+k[3])
	}
	if len(words)%2 == 1 {
		k, last := &keys.pairs[len(pairs)], words[len(words)-1]
		first, second = first.plusProduct(last+k[0], k[1]), second.plusProduct(last+k[2], k[3])
	}
	return fingerprint{first.topOfProduct(keys.multipliers[0]), second.topOfProduct(keys.multipliers[1]) >> (64 - secondHalfBits)}
}

// pairsOf leaves out an odd last word. A loop over the result needs no bounds checks.
func pairsOf(words []uint64) [][2]uint64 {
	if len(words) < 2 {
		return nil // A pointer to a pair would reach past the words.
	}
	return unsafe.Slice((*[2]uint64)(words), len(words)/2)
}

func (sum uint128) plusProduct(a, b uint64) uint128 {
	high, low := bits.Mul64(a, b)
	low, carry := bits.Add64(sum.low, low, 0)
	high, _ = bits.Add64(sum.high, high, carry)
	return uint128{high, low}
}

// topOfProduct returns the top 64 bits of the product modulo 2^128.
func (a uint128) topOfProduct(b uint128) uint64 {
	high, _ := bits.Mul64(a.low, b.low)
	return high + a.high*b.low + a.low*b.high
}
