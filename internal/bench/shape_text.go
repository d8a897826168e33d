package main

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"strconv"
)

func appendLetters(dst []byte, random *rand.Rand, n int) []byte {
	for n > 0 {
		// Each product's high word is a letter, and its low word is the randomness left over.
		rest := random.Uint64()
		for range min(n, 10) {
			var letter uint64
			letter, rest = bits.Mul64(rest, 26)
			dst = append(dst, 'a'+byte(letter))
		}
		n -= 10
	}
	return dst
}

// zipf returns a rank below n, with a chance close to inversely proportional to the rank.
func zipf(random *rand.Rand, n int) func() int {
	span := math.Log(float64(n + 1))
	return func() int { return min(n, int(math.Exp(random.Float64()*span))) - 1 }
}

// vocabulary returns n distinct words. As in a language, the first are short and a few rare ones are long.
func vocabulary(random *rand.Rand, n, extraLetters int) []string {
	list, seen := make([]string, 0, n), make(map[string]bool, n)
	for len(list) < n {
		length := extraLetters + 2 + bits.Len(uint(len(list)))/3 + random.IntN(4)
		if len(list) > 1000 && random.IntN(50) == 0 {
			length += random.IntN(12)
		}
		if word := string(appendLetters(nil, random, length)); !seen[word] {
			list, seen[word] = append(list, word), true
		}
	}
	return list
}

// appendSentence adds twelve words on average.
func appendSentence(dst []byte, random *rand.Rand, appendWord func([]byte) []byte) []byte {
	for range 5 + random.IntN(15) {
		dst = append(appendWord(dst), ' ')
	}
	return dst[:len(dst)-1]
}

func zipfText(distinct, extraLetters int) shape {
	return func(random *rand.Rand, lines int) func([]byte, int) []byte {
		list := vocabulary(random, min(distinct, 4*lines), extraLetters)
		rank := zipf(random, len(list))
		return func(dst []byte, _ int) []byte {
			return appendSentence(dst, random, func(dst []byte) []byte { return append(dst, list[rank()]...) })
		}
	}
}

// randomRecords are 100 bytes with the line's ending: a key of ten letters, a tab and a value.
func randomRecords(random *rand.Rand, _ int) func([]byte, int) []byte {
	return func(dst []byte, _ int) []byte {
		return appendLetters(append(appendLetters(dst, random, 10), '\t'), random, 88)
	}
}

func oneKeyRecords(random *rand.Rand, _ int) func([]byte, int) []byte {
	return func(dst []byte, _ int) []byte { return appendLetters(append(dst, "everything\t"...), random, 88) }
}

// randomLines are each one word of 99 letters, too long to repeat by chance.
func randomLines(random *rand.Rand, _ int) func([]byte, int) []byte {
	return func(dst []byte, _ int) []byte { return appendLetters(dst, random, 99) }
}

// randomWords are nearly all distinct.
func randomWords(random *rand.Rand, _ int) func([]byte, int) []byte {
	word := func(dst []byte) []byte { return appendLetters(dst, random, 6+random.IntN(7)) }
	return func(dst []byte, _ int) []byte { return appendSentence(dst, random, word) }
}

// scoreLines are a name, a signed decimal number and a remark, with tabs between.
func scoreLines(random *rand.Rand, _ int) func([]byte, int) []byte {
	return func(dst []byte, _ int) []byte {
		dst = append(appendLetters(dst, random, 8), '\t')
		dst = strconv.AppendFloat(dst, float64(random.IntN(10_000_000)-1_000_000)/100, 'f', -1, 64)
		return appendLetters(append(dst, '\t'), random, 30)
	}
}

// urlLines share prefixes of 25 to 50 bytes, and the popular ones repeat.
func urlLines(random *rand.Rand, _ int) func([]byte, int) []byte {
	names := vocabulary(random, 20_000, 0)
	var folders []string
	for _, host := range names[1000:1040] {
		for _, section := range names[100:108] {
			folders = append(folders, fmt.Sprintf("https://www.%s.example.com/catalogue/%s/", host, section))
		}
	}
	folder, name, item := zipf(random, len(folders)), zipf(random, len(names)), zipf(random, 1000)
	return func(dst []byte, _ int) []byte {
		dst = append(append(dst, folders[folder()]...), names[name()]...)
		return strconv.AppendInt(append(dst, ".php?id="...), int64(item()), 10)
	}
}
