// Package alert tells a webhook, Slack and Alertmanager what happens in the log.
//
//	log -> prefilter -> judge -> groups -> outbox -> receiver
//	                      ^
//	a failing log, a failed verification
//
// It reads what is already in the log's files, so no client waits for it, and the log is its queue.
// Each receiver has a follower of its own, with all of those stages, so none waits for another.
//
// # What survives a restart
//
// A follower keeps one file, in which its position, sums, groups and outbox always belong together:
// they are what the records up to that position come to. The file is replaced whole, soon after each
// delivery. After a crash the later records are judged again, by their own times, and give the same
// alerts with the same ids. So an alert can arrive twice, and is never lost.
//
// A receiver that has no file starts at the log's end, and one that leaves the settings loses its file.
//
// # Bounds
//
// A follower whose outbox is full stops reading, and holds retention back, until its receiver takes some.
// Groups bound how many alerts a client can cause, and [review.Tallies] how many sums.
package alert
