# run.tcl FLAVOURS [TOPIC ...]: runs tests/TOPIC.test, or every test file, on each flavour of the
# build. Each file gets its own process, so a crash or a hang fails that file alone.

set tests_folder [file dirname [file normalize [info script]]]
set seconds_for_each_file 600

proc setting {name default} {
  expr {[info exists ::env($name)] && $::env($name) ne "" ? $::env($name) : $default}
}

# The words that go before tclsh or the sqlite3 shell to make them a fit host for the extension.
proc host_prefix {} {
  set prefix env
  if {[setting SANITIZER_RUNTIME ""] ne ""} {
    lappend prefix LD_PRELOAD=$::env(SANITIZER_RUNTIME) UBSAN_OPTIONS=print_stacktrace=1 \
        ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=halt_on_error=1 \
        LSAN_OPTIONS=print_suppressions=0:suppressions=$::tests_folder/host-leaks.supp
  }
  if {[setting SQLITE_PREFIX ""] ne ""} {
    set ::env(SQLITE3) $::env(SQLITE_PREFIX)/bin/sqlite3
    lappend prefix LD_PRELOAD=$::env(SQLITE_PREFIX)/lib/libsqlite3.so.0
  }
  list {*}$prefix {*}[setting EMULATOR ""]
}

proc start {flavour path} {
  set ::env(FLAVOUR) $flavour
  set ::env(HOST_PREFIX) [host_prefix]
  set channel [open |[list timeout --foreground $::seconds_for_each_file {*}$::env(HOST_PREFIX) \
      [setting HOST_TCLSH [info nameofexecutable]] -encoding utf-8 $path < /dev/null 2>@1]]
  fconfigure $channel -blocking 0 -encoding utf-8
  set ::output($channel) ""
  fileevent $channel readable \
      [list collect $channel "[file tail $path] ($flavour)" [clock milliseconds]]
  incr ::running
}

proc collect {channel title started} {
  append ::output($channel) [read $channel]
  if {![eof $channel]} return
  fconfigure $channel -blocking 1
  set crashed [catch {close $channel} cause]
  report $title $::output($channel) [expr {$crashed ? $cause : ""}] $started
  incr ::running -1
}

proc report {title output crash started} {
  set summary {(?n)^(\d+) passed, (\d+) failed, (\d+) skipped\n}
  if {![regexp $summary $output -> passed failed skipped]} {
    lassign {0 0 0} passed failed skipped
    if {$crash eq ""} {set crash "it did not reach `finish`"}
  }
  puts -nonewline [regsub $summary $output ""]
  if {$crash ne "" && $failed == 0} {
    puts "$title: $crash"
    incr failed
  }
  puts [format "%-4s %-36s %4d tests %5.1f s%s" [expr {$failed ? "FAIL" : "ok"}] $title \
      [expr {$passed + $failed}] [expr {([clock milliseconds] - $started) / 1000.0}] \
      [expr {$skipped ? ", $skipped skipped" : ""}]]
  incr ::total_passed $passed
  incr ::total_failed $failed
}

set topics [lassign $argv flavours]
set paths [lmap topic $topics {file join $tests_folder [file rootname [file tail $topic]].test}]
if {$paths eq ""} {set paths [lsort [glob -directory $tests_folder *.test]]}

fconfigure stdout -encoding utf-8
lassign {0 0 0} running total_passed total_failed
foreach path $paths {
  foreach flavour $flavours {
    while {$running >= [setting JOBS 1]} {vwait running}
    start $flavour $path
  }
}
while {$running > 0} {vwait running}
puts "$total_passed passed, $total_failed failed"
exit [expr {$total_failed > 0 || $total_passed == 0}]
