// Times a check through the Go module. The last line has the verdict and the seconds of the check
// alone; for cas-register, whose model is the built-in one, also those of checking the file.
//
//	go run . [-timeout 20s] [-verdict-only] bank|revisioned-kv|log|cas-register HISTORY.jsonl
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"
	"time"

	"plumbline"
)

func timed(check func() (*plumbline.Result, error)) (*plumbline.Result, float64) {
	runtime.GC()
	began := time.Now()
	return must(check()), time.Since(began).Seconds()
}

func run[I, O any](model plumbline.Checker[I, O], calls []plumbline.Call[I, O], options plumbline.Options) {
	result, seconds := timed(func() (*plumbline.Result, error) { return plumbline.Check(context.Background(), model, calls, options) })
	fmt.Print(result, result.Verdict, " check_s ", seconds)
}

func main() {
	var options plumbline.Options
	flag.DurationVar(&options.Timeout, "timeout", 20*time.Second, "when to give up")
	flag.BoolVar(&options.VerdictOnly, "verdict-only", false, "do not explain a violation")
	flag.Parse()
	switch model, path := flag.Arg(0), flag.Arg(1); model {
	case "bank":
		run(bank, bankCalls(path), options)
	case "revisioned-kv":
		run(revisionedKv, revisionedKvCalls(path), options)
	case "log":
		run(recordLog, logCalls(path), options)
	case "cas-register":
		builtin := plumbline.Builtin{Name: model}
		_, seconds := timed(func() (*plumbline.Result, error) {
			return plumbline.CheckFile(context.Background(), builtin, options, path)
		})
		run(builtin, registerCalls(path), options)
		fmt.Print(" file_s ", seconds)
	default:
		log.Fatal("the model must be bank, revisioned-kv, log or cas-register")
	}
	fmt.Println()
}
