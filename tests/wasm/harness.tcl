# What the harness does otherwise on WebAssembly. A test that turns out to need something that the
# module lacks is skipped; with VERBOSE=1 it is named, with the reason.
source [file dirname [info script]]/sqlite3.tcl

foreach name [list {*}$unix_constraints largeMemory linuxCalls mounts notMusl statementTable threads] {
  tcltest::testConstraint $name 0
}

# What the present test has asked for in vain, and what its connection has.
set lacks(test) {}
set lacks(connection) {}

proc lacking {what} {
  set ::lacks(test) $what
  error "the WebAssembly module has no $what"
}

proc shell_command {args} {lacking shell}
proc run_host {args} {lacking "programs in C"}

# These may come outside any test, so they only spoil the tests that follow, until `fresh`.
proc wasm::missing_method {name} {set ::lacks(connection) $name}

proc pipe_from {path args} {
  set ::lacks(connection) pipes
  return $path
}

proc connect {name {path :memory:}} {
  sqlite3 $name
  $name nullvalue NULL
  if {$path eq ":memory:"} return
  set ::lacks(connection) "database on disk"
  if {![file exists $path]} {$name eval {VACUUM INTO $path}}
}

trace add execution fresh enter {apply {args {set ::lacks(connection) {}}}}

proc unless_lacking {name script} {
  set ::lacks(test) {}
  catch {uplevel #0 $script} result options
  set lacked [string trim "$::lacks(test) $::lacks(connection)"]
  if {$lacked eq ""} {return -options [dict incr options -level] $result}
  if {[setting VERBOSE 0]} {puts "skipped, for want of $lacked: $name"}
  tcltest::Skip $lacked
}

rename check check_anywhere
proc check {name script expected args} {
  check_anywhere $name [list unless_lacking $name $script] $expected {*}$args
}
