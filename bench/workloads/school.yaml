format: ess/22
system: school
version: v1
domain: school
summary: A course seats three students, a suspended student cannot enrol, and suspension drops every seat.
types:
  - {name: school.CourseId, kind: newtype, of: String}
  - {name: school.StudentId, kind: newtype, of: String}
  - {name: school.SeatId, kind: newtype, of: String}
entities:
  - name: school.Course
    identity: {name: course, type: school.CourseId}
    lifecycle: {initial: Offered, states: [Offered]}
  - name: school.Student
    identity: {name: student, type: school.StudentId}
    lifecycle:
      initial: Good
      states: [Good, Suspended]
      transitions: [{name: suspend, from: [Good], to: Suspended}, {name: pardon, from: [Suspended], to: Good}]
  - name: school.Seat
    identity: {name: seat, type: school.SeatId}
    fields: [{name: course, type: school.CourseId}, {name: student, type: school.StudentId}]
    lifecycle:
      initial: Taken
      states: [Taken, Dropped]
      transitions: [{name: drop, from: [Taken], to: Dropped}]
errors:
  - {name: school.Refused, fields: []}
events:
  - {name: school.Offered, fields: [{name: course, type: school.CourseId}]}
  - {name: school.Admitted, fields: [{name: student, type: school.StudentId}]}
  - {name: school.Enrolled, fields: [{name: seat, type: school.SeatId}]}
commands:
  - name: school.Offer
    input: []
    outcomes:
      - {name: offered, creates: school.Course, instance: course, emits: [school.Offered], payload: {school.Offered: {course: {generated: true}}}}
  - name: school.Admit
    input: []
    outcomes:
      - {name: admitted, creates: school.Student, instance: student, emits: [school.Admitted], payload: {school.Admitted: {student: {generated: true}}}}
  - name: school.Suspend
    input: [{name: student, type: school.StudentId}]
    outcomes:
      - name: done
        moves: school.Student.suspend
        instance: student
        affects: [{entity: school.Seat, where: student == input.student, moves: school.Seat.drop}]
      - {name: refused, wrong_state: true, error: school.Refused}
  - name: school.Pardon
    input: [{name: student, type: school.StudentId}]
    outcomes:
      - {name: done, moves: school.Student.pardon, instance: student}
      - {name: refused, wrong_state: true, error: school.Refused}
  - name: school.Enrol
    input: [{name: course, type: school.CourseId}, {name: student, type: school.StudentId}]
    outcomes:
      - {name: no-course, when_related: {via: input.course, exists: false}, error: school.Refused}
      - {name: no-student, when_related: {via: input.student, exists: false}, error: school.Refused}
      - {name: suspended, when_related: {via: input.student, predicate: state == Suspended}, error: school.Refused}
      - name: full
        when_related: {entity: school.Seat, where: [course == input.course, state == Taken], count: {gt: 2}}
        error: school.Refused
      - name: enrolled
        creates: school.Seat
        instance: seat
        sets: {course: input.course, student: input.student}
        emits: [school.Enrolled]
        payload: {school.Enrolled: {seat: {generated: true}}}
  - name: school.Drop
    input: [{name: seat, type: school.SeatId}]
    outcomes:
      - {name: done, moves: school.Seat.drop, instance: seat}
      - {name: refused, wrong_state: true, error: school.Refused}
