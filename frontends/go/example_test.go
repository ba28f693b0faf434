// The examples of the manual.

package plumbline_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"plumbline"
)

func ExampleCheck() {
	// The input is an amount to add, and the output is the new total.
	counter := plumbline.TypedModel[int, int, int]{
		Init: func() int { return 0 },
		Step: func(total, amount int, seen *int) (bool, int) {
			return seen == nil || *seen == total+amount, total + amount
		},
	}
	result, err := plumbline.Check(context.Background(), counter, []plumbline.Call[int, int]{
		{Client: 0, Input: 5, Output: 5, Invoked: 0, Returned: 20},
		{Client: 1, Input: 2, Output: 2, Invoked: 10, Returned: 30}, // a lost update
	}, plumbline.Options{})
	fmt.Println(result.Ok(), err) // printing the result gives the report
	// Output: false <nil>
}

func ExampleRecorder() {
	var store atomic.Int64
	var workers sync.WaitGroup
	ctx := context.Background()

	recorder, err := plumbline.NewRecorder(plumbline.Builtin{Name: "register", Initial: 0})
	if err != nil {
		panic(err)
	}
	for value := range int64(4) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			client := recorder.Client()
			write := client.Invoke(plumbline.Request{Operation: "write", Value: value})
			store.Store(value)
			write.Ok(nil)
			read := client.Invoke(plumbline.Request{Operation: "read"})
			read.Ok(store.Load())
		}()
	}
	workers.Wait()
	result, err := recorder.Check(ctx, plumbline.Options{})

	fmt.Println(result.Verdict, err)
	// Output: Ok <nil>
}
