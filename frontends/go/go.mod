module plumbline

go 1.24
