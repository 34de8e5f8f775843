defaults: [/declared/LeaveOut@_here_]
name: leave_out
_target_: sstcast.hindcast.LeaveOut
