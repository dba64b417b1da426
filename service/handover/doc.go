// Package handover lets a new process take the place of a running proxy, with no break that a client can see.
//
// The audit folder has one owner at a time, the process that holds its lock. The owner has all that there
// can be only one of: the chain and its keys, the sinks and their positions, the observer, the console and
// the catalog's file. A handover moves the listeners and that ownership. Sessions stay where they are.
//
//	old process                                    new process
//	starts it, with the listeners    --offer-->    reads its settings
//	                              <--prepared--
//	opens its socket in the folder,
//	and lets go of the folder     --released-->    takes the folder, logs its start
//	                                 <--ready--
//	tells systemd, stops accepting    --EOF-->     accepts
//
// The listening sockets are never closed, so a client waits in their queue at worst, and the old process
// accepts until the last step. If the new one fails or stalls before that, the old one kills it and takes
// the folder back. If the old one dies at any step, the new one reads EOF and goes on as at a plain start.
//
// # Retired processes
//
// A process that has let go of the folder is retired. It has a socket there, retired-NAME.sock, and a
// journal of the same name. Each owner finds those sockets, so it does not matter how many handovers or
// crashes lie between the two. On one connection the retired process sends its records in parcels
// (audit.Parcel). On others the owner asks for its sessions, and passes on a reload or a stop.
//
//	who dies    what happens
//	retired     Its socket refuses, so the owner recovers its journal. No other journal is touched.
//	owner       The retired process opens the log itself for each parcel, and closes it again so that a
//	            new owner can start. A parcel that had no receipt is sent again, and is taken once.
//	both        The next start recovers both journals.
//
// The messages are lines of JSON. The two ends are of different releases, so keys may only be added.
package handover
