// Times a check through the Go module. The last line has the verdict and the seconds of the check
// alone; for cas-register, whose model is the built-in one, also those of checking the file,
// each as the median of five checks.
//
//	go run . [-timeout 20s] [-verdict-only] bank|revisioned-kv|log|cas-register HISTORY.jsonl
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"
	"slices"
	"time"

	"plumbline"
)

// timed returns the last result, and the median of the seconds.
func timed(checks int, check func() (*plumbline.Result, error)) (result *plumbline.Result, median float64) {
	runtime.GC()
	seconds := make([]float64, checks)
	for i := range seconds {
		began := time.Now()
		if result = must(check()); i+1 < checks {
			result.Close()
		}
		seconds[i] = time.Since(began).Seconds()
	}
	slices.Sort(seconds)
	return result, seconds[checks/2]
}

func run[I, O any](checks int, model plumbline.Checker[I, O], calls []plumbline.Call[I, O], options plumbline.Options) {
	result, seconds := timed(checks, func() (*plumbline.Result, error) { return plumbline.Check(context.Background(), model, calls, options) })
	fmt.Print(result, result.Verdict, " check_s ", seconds)
}

func main() {
	var options plumbline.Options
	flag.DurationVar(&options.Timeout, "timeout", 20*time.Second, "when to give up")
	flag.BoolVar(&options.VerdictOnly, "verdict-only", false, "do not explain a violation")
	flag.Parse()
	switch model, path := flag.Arg(0), flag.Arg(1); model {
	case "bank":
		run(1, bank, bankCalls(path), options)
	case "revisioned-kv":
		run(1, revisionedKv, revisionedKvCalls(path), options)
	case "log":
		run(1, recordLog, logCalls(path), options)
	case "cas-register":
		builtin := plumbline.Builtin{Name: model}
		_, seconds := timed(5, func() (*plumbline.Result, error) {
			return plumbline.CheckFile(context.Background(), builtin, options, path)
		})
		run(5, builtin, registerCalls(path), options)
		fmt.Print(" file_s ", seconds)
	default:
		log.Fatal("the model must be bank, revisioned-kv, log or cas-register")
	}
	fmt.Println()
}
