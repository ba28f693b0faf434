# Its precondition has no `as`, so 0.1.0 gave it another digest than ESS does.
format: ess/15
system: door
domain: door.hall
preconditions: [{command: door.hall.Knock}]
actors: [{name: door.hall.Guest, may: [door.hall.Knock]}]
commands: [{name: door.hall.Knock, outcomes: [{name: heard, accepts: nothing}]}]
