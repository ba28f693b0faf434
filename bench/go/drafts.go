// The models of make_store_history.py as a user first writes them in Go: slices and maps for states,
// and no fact but ReadOnly. Do not improve them; they measure what the engine does unaided.

package main

import (
	"maps"
	"slices"

	"plumbline"
)

func mix(hash uint64, number int) uint64 {
	hash = (hash ^ uint64(number)) * 0x100000001b3
	return hash ^ hash>>29
}

func hashInts(numbers []int) (hash uint64) {
	for _, number := range numbers {
		hash = mix(hash+1, number)
	}
	return hash
}

type transfer struct {
	read             bool
	From, To, Amount int
}

var bank = plumbline.TypedModel[[]int, transfer, []int]{
	Init: func() []int { return slices.Repeat([]int{10}, 10) },
	Step: func(balances []int, in transfer, seen *[]int) (bool, []int) {
		if in.read {
			return seen == nil || slices.Equal(*seen, balances), balances
		}
		if balances[in.From] < in.Amount {
			return false, balances
		}
		next := slices.Clone(balances)
		next[in.From] -= in.Amount
		next[in.To] += in.Amount
		return true, next
	},
	Equal:    slices.Equal[[]int],
	Hash:     hashInts,
	ReadOnly: func(in transfer, _ *[]int) bool { return in.read },
}

type row = [3]int // key, value, revision

type request struct {
	f                       string
	Key, End, Value, Expect int
}

type reply struct {
	Rows     []row
	Changed  bool
	Revision int
}

type store struct {
	revision int
	rows     map[int]row
}

var revisionedKv = plumbline.TypedModel[store, request, reply]{
	Init: func() store { return store{1, map[int]row{}} },
	Step: func(s store, in request, seen *reply) (bool, store) {
		var rows []row
		changed := false
		if in.f == "get" || in.f == "range" {
			for key := in.Key; key < max(in.End, in.Key+1); key++ {
				if held, found := s.rows[key]; found {
					rows = append(rows, held)
				}
			}
		} else {
			last := s.rows[in.Key][2]
			changed = in.f == "put" || (in.f == "delete" && last != 0) || (in.f == "cas" && last == in.Expect)
		}
		if changed {
			s = store{s.revision + 1, maps.Clone(s.rows)}
			s.rows[in.Key] = row{in.Key, in.Value, s.revision}
			if in.f == "delete" {
				delete(s.rows, in.Key)
			}
		}
		return seen == nil || (slices.Equal(seen.Rows, rows) && seen.Changed == changed && seen.Revision == s.revision), s
	},
	Equal: func(a, b store) bool { return a.revision == b.revision && maps.Equal(a.rows, b.rows) },
	Hash: func(s store) (hash uint64) {
		for _, held := range s.rows {
			hash += hashInts(held[:])
		}
		return mix(hash, s.revision)
	},
	ReadOnly: func(in request, _ *reply) bool { return in.f == "get" || in.f == "range" },
}

type logCall struct {
	read     bool
	argument int
}

type logReply struct {
	Records []int
	Length  int // or an append's offset
}

var recordLog = plumbline.TypedModel[[]int, logCall, logReply]{
	Init: func() []int { return nil },
	Step: func(log []int, in logCall, seen *logReply) (bool, []int) {
		if seen != nil && seen.Length != len(log) {
			return false, log
		}
		if in.read {
			return seen == nil || slices.Equal(seen.Records, log[min(len(log), in.argument):min(len(log), in.argument+4)]), log
		}
		return true, append(slices.Clip(log), in.argument)
	},
	Equal:    slices.Equal[[]int],
	Hash:     hashInts,
	ReadOnly: func(in logCall, _ *logReply) bool { return in.read },
}
