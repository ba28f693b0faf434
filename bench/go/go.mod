module bench

go 1.24

require plumbline v0.0.0

replace plumbline => ../../frontends/go
