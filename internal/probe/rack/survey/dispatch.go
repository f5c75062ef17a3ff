package survey

// resource is something that only so many tasks may use at a time.
type resource struct {
	free int
	// waiting are the tasks that could not start because this resource was used up.
	waiting []*task
}

// task is work that holds one unit of each of its resources while it runs.
type task struct {
	needs []*resource
	run   func()
}

// dispatch runs each task as soon as all that it needs is free, and returns when all have run.
func dispatch(tasks []*task) {
	done := make(chan *task)
	running := 0
	try := func(t *task) {
		for _, needed := range t.needs {
			if needed.free == 0 {
				needed.waiting = append(needed.waiting, t)
				return
			}
		}
		for _, needed := range t.needs {
			needed.free--
		}
		running++
		go func() {
			t.run()
			done <- t
		}()
	}
	for _, t := range tasks {
		try(t)
	}
	for ; running > 0; running-- {
		ended := <-done
		for _, freed := range ended.needs {
			freed.free++
		}
		for _, freed := range ended.needs {
			for freed.free > 0 && len(freed.waiting) > 0 {
				next := freed.waiting[0]
				freed.waiting = freed.waiting[1:]
				try(next)
			}
		}
	}
}
