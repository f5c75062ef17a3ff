package state

import (
	"os"
	"time"
)

// heartbeatInterval is how old a running exporter lets the state file's time get. That time tells commands, which may
// be run by any user, that the incidents in the file are current. Setting it spares a healthy host's disk a write.
const heartbeatInterval = time.Minute

// beat brings the file's time up to date if that is due. The file must be as the store last knew it.
func (s *Store) beat() {
	if s.known == nil || time.Since(s.known.ModTime()).Abs() < heartbeatInterval {
		return
	}
	if err := os.Chtimes(s.path, time.Time{}, time.Now()); err != nil { // Only the owner may; the next save makes it ours.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.dirty = s.judged
		return
	}
	s.known, _ = os.Stat(s.path)
}

// Kept returns when an exporter last vouched for the file. It is zero if there is no file.
func Kept(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
