format: ess/22
system: hotel
version: v1
domain: hotel
summary: A room takes one booking at a time, and closing it cancels that booking.
types:
  - {name: hotel.RoomId, kind: newtype, of: String}
  - {name: hotel.BookingId, kind: newtype, of: String}
entities:
  - name: hotel.Room
    identity: {name: room, type: hotel.RoomId}
    lifecycle:
      initial: Open
      states: [Open, Closed]
      transitions: [{name: close, from: [Open], to: Closed}, {name: reopen, from: [Closed], to: Open}]
  - name: hotel.Booking
    identity: {name: booking, type: hotel.BookingId}
    fields: [{name: room, type: hotel.RoomId}]
    lifecycle:
      initial: Held
      states: [Held, Left, Cancelled]
      transitions: [{name: leave, from: [Held], to: Left}, {name: cancel, from: [Held], to: Cancelled}]
errors:
  - {name: hotel.Refused, fields: []}
events:
  - {name: hotel.Built, fields: [{name: room, type: hotel.RoomId}]}
  - {name: hotel.Booked, fields: [{name: booking, type: hotel.BookingId}]}
commands:
  - name: hotel.Build
    input: []
    outcomes:
      - {name: built, creates: hotel.Room, instance: room, emits: [hotel.Built], payload: {hotel.Built: {room: {generated: true}}}}
  - name: hotel.Close
    input: [{name: room, type: hotel.RoomId}]
    outcomes:
      - name: done
        moves: hotel.Room.close
        instance: room
        affects: [{entity: hotel.Booking, where: room == input.room, moves: hotel.Booking.cancel}]
      - {name: refused, wrong_state: true, error: hotel.Refused}
  - name: hotel.Reopen
    input: [{name: room, type: hotel.RoomId}]
    outcomes:
      - {name: done, moves: hotel.Room.reopen, instance: room}
      - {name: refused, wrong_state: true, error: hotel.Refused}
  - name: hotel.Book
    input: [{name: room, type: hotel.RoomId}]
    outcomes:
      - {name: no-room, when_related: {via: input.room, exists: false}, error: hotel.Refused}
      - {name: closed, when_related: {via: input.room, predicate: state == Closed}, error: hotel.Refused}
      - name: taken
        when_related: {entity: hotel.Booking, where: [room == input.room, state == Held], exists: true}
        error: hotel.Refused
      - name: booked
        creates: hotel.Booking
        instance: booking
        sets: {room: input.room}
        emits: [hotel.Booked]
        payload: {hotel.Booked: {booking: {generated: true}}}
  - name: hotel.Leave
    input: [{name: booking, type: hotel.BookingId}]
    outcomes:
      - {name: done, moves: hotel.Booking.leave, instance: booking}
      - {name: refused, wrong_state: true, error: hotel.Refused}
