// The tables that hold a model's values, and how values of any type are hashed and measured.

package plumbline

import (
	"hash/maphash"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A table gives each value a place. It is safe from many threads, and reading takes no lock.
type table[T any] struct {
	mutex sync.Mutex
	items atomic.Pointer[[]T] // replaced by a longer copy when it is full
	used  uintptr
	added uintptr
	free  []uintptr
}

func (t *table[T]) at(place uintptr) *T { return &(*t.items.Load())[place] }

// add also returns how many values were added before this one.
func (t *table[T]) add(value T) (place, added uintptr) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if last := len(t.free) - 1; last >= 0 {
		place, t.free = t.free[last], t.free[:last]
	} else {
		place = t.used
		t.used++
		if old := t.items.Load(); old == nil || int(place) == len(*old) {
			items := make([]T, 2*place+16)
			if old != nil {
				copy(items, *old)
			}
			t.items.Store(&items)
		}
	}
	*t.at(place) = value
	t.added++
	return place, t.added - 1
}

func (t *table[T]) remove(places []uintptr) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, place := range places {
		*t.at(place) = *new(T)
	}
	t.free = append(t.free, places...)
}

// A numbering gives equal values one number, if they can be compared. It counts the calls that use
// each, so that a live check can drop them.
type numbering[T any] struct {
	values table[*counted[T]]
	mutex  sync.Mutex
	known  map[any]uintptr
}

type counted[T any] struct {
	value  T
	uses   int
	shared bool // whether it is in known
}

func (n *numbering[T]) at(number uintptr) *T { return &(*n.values.at(number)).value }

func (n *numbering[T]) number(value T) uintptr {
	shared := canCompare(reflect.ValueOf(&value).Elem(), true)
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if shared {
		if number, found := n.known[value]; found {
			(*n.values.at(number)).uses++
			return number
		}
	}
	number, _ := n.values.add(&counted[T]{value, 1, shared})
	if shared {
		if n.known == nil {
			n.known = map[any]uintptr{}
		}
		n.known[value] = number
	}
	return number
}

func (n *numbering[T]) drop(number uintptr) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	entry := *n.values.at(number)
	if entry.uses--; entry.uses > 0 {
		return
	}
	if entry.shared {
		delete(n.known, entry.value)
	}
	n.values.remove([]uintptr{number})
}

// canCompare is reflect.Value.Comparable, which allocates for each field. With exactly, ==
// must also tell all different values apart, as it does not 0.0 and -0.0.
func canCompare(v reflect.Value, exactly bool) bool {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if !canCompare(v.Field(i), exactly) {
				return false
			}
		}
	case reflect.Interface:
		return v.IsNil() || canCompare(v.Elem(), exactly)
	case reflect.Array:
		for i := range v.Len() {
			if !canCompare(v.Index(i), exactly) {
				return false
			}
		}
		return v.Type().Comparable()
	case reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return !exactly
	case reflect.Slice, reflect.Map, reflect.Func:
		return false
	}
	return true
}

var seed = maphash.MakeSeed()

func equalPlainly[S any](a, b S) bool {
	if canCompare(reflect.ValueOf(a), false) {
		return any(a) == any(b)
	}
	return reflect.DeepEqual(a, b)
}

func hashPlainly[S any](state S) uint64 {
	if canCompare(reflect.ValueOf(state), false) {
		return maphash.Comparable(seed, any(state))
	}
	return hashContents(state)
}

// A walk follows this many references, which ends it in a structure that has cycles.
const walkDepth = 8

func hashContents[S any](state S) uint64 {
	hash, _ := walk(reflect.ValueOf(state), walkDepth)
	return hash
}

func sizeOf[S any](state S) uint64 {
	_, bytes := walk(reflect.ValueOf(&state), walkDepth)
	return bytes
}

// walk hashes a value as reflect.DeepEqual sees it, and counts about how many bytes it refers to.
func walk(v reflect.Value, depth int) (hash, bytes uint64) {
	mix := func(hash, more uint64) uint64 {
		hash = (hash ^ more) * 0x9e3779b97f4a7c15
		return hash ^ hash>>32 + 1
	}
	add := func(part reflect.Value, depth int) {
		partHash, partBytes := walk(part, depth)
		hash, bytes = mix(hash, partHash), bytes+partBytes
	}
	switch kind := v.Kind(); {
	case v.CanInt():
		return uint64(v.Int()), 0
	case v.CanUint():
		return v.Uint(), 0
	case v.CanFloat():
		return maphash.Comparable(seed, v.Float()), 0
	case kind == reflect.Bool:
		return uint64(flag(v.Bool())), 0
	case kind == reflect.String:
		return maphash.String(seed, v.String()), uint64(v.Len())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			add(v.Field(i), depth)
		}
	case depth == 0:
	case kind == reflect.Pointer && !v.IsNil():
		bytes = uint64(v.Type().Elem().Size())
		add(v.Elem(), depth-1)
	case kind == reflect.Interface && !v.IsNil():
		bytes = uint64(v.Elem().Type().Size())
		add(v.Elem(), depth)
	case kind == reflect.Slice || kind == reflect.Array:
		bytes = uint64(v.Len()) * uint64(v.Type().Elem().Size())
		if kind == reflect.Slice && v.Len() > 0 && (v.Index(0).CanInt() || v.Index(0).CanUint()) {
			return maphash.Bytes(seed, unsafe.Slice((*byte)(v.UnsafePointer()), bytes)), bytes
		}
		for i := range v.Len() {
			add(v.Index(i), depth-1)
		}
	case kind == reflect.Map:
		// Half of a map is empty room, and its order does not count.
		bytes = 2 * uint64(v.Len()) * uint64(v.Type().Key().Size()+v.Type().Elem().Size())
		for entry := v.MapRange(); entry.Next(); {
			keyHash, keyBytes := walk(entry.Key(), depth-1)
			valueHash, valueBytes := walk(entry.Value(), depth-1)
			hash, bytes = hash+mix(mix(0, keyHash), valueHash), bytes+keyBytes+valueBytes
		}
	}
	return hash, bytes
}
