// Stands in for an operator. What it runs depends on how it was started.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGTERM)
	flag := os.Args[1]
	if os.Getenv("SECOND") == "" {
		println("started at first with", flag)
	} else if len(os.Args) > 9 {
		println("never")
	} else {
		println("started again")
	}
	<-ended
}
