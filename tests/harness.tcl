# What every test file starts with. A file reads:
#
#   source [file dirname [info script]]/harness.tcl
#
#   fresh {CREATE TABLE t(k, v); INSERT INTO t VALUES ('a', 10), ('a', 9), ('b', NULL)}
#   sql_test "numbers sort by value" {SELECT * FROM secsort('t')} {
#     a|9,10
#     b|NULL
#   }
#   error_test "a missing table is named" {SELECT * FROM secsort('u')} {*no such table: u}
#   check "anything else" {read_file out.tsv} "a\t9,10\n"
#
#   finish
#
# The connection is `db`, and the current directory is a scratch folder. Tcl 8.6 cannot pass NUL or
# characters past U+FFFF to SQLite as text: make those with char(), and look at them with hex().

package require tcltest 2.5
package require sqlite3
encoding system utf-8

proc setting {name default} {
  expr {[info exists ::env($name)] && $::env($name) ne "" ? $::env($name) : $default}
}

set root [file dirname [file dirname [file normalize [info script]]]]
set flavour [setting FLAVOUR release]
set build $root/build/$flavour
set extension [setting EXTENSION [expr {$flavour eq "release" ? $root : $build}]/secsort[info sharedlibextension]]
set tiny [string match *tiny $flavour]
set on_windows [expr {$tcl_platform(platform) eq "windows"}]
set null_device [expr {$on_windows ? "NUL" : "/dev/null"}]
set sanitized [string match ?san* $flavour]

# Only programs that load the extension need a sanitizer's runtime or another SQLite.
set host_prefix [expr {$on_windows ? "" : [setting HOST_PREFIX env]}]
unset -nocomplain env(LD_PRELOAD)

# The tests run as many threads as they ask for, however few processors there are.
set env(SECSORT_OVERSUBSCRIBE) 1

tcltest::configure -match [list [setting MATCH *]] -verbose error
tcltest::testConstraint tiny $tiny
tcltest::testConstraint fullSize [expr {!$tiny}]
tcltest::testConstraint linuxCalls [expr {$flavour ne "posix" && $tcl_platform(os) eq "Linux"}]
tcltest::testConstraint notMusl [expr {![string match musl-* $flavour]}]
foreach name {largeMemory threads} {tcltest::testConstraint $name 1}
tcltest::testConstraint unsanitized [expr {!$sanitized}]
# What only Unix has. docs/testing.md says what each name stands for.
set unix_constraints {sh procfs fifos signals fork symlinks modes unixNames fullDevice injection sharedStdio
    unnamedFiles}
foreach name $unix_constraints {tcltest::testConstraint $name [expr {!$on_windows}]}
tcltest::testConstraint mounts [expr {![catch {exec unshare -rm mount -t tmpfs none /tmp}]}]

# ---- Connections and scratch folders

close [file tempfile scratch secsort-test]
set scratch [file normalize $scratch]
file delete $scratch
file mkdir $scratch
cd $scratch

# Opens a connection with the extension loaded. NULL reads as the word NULL.
proc connect {name {path :memory:}} {
  sqlite3 $name $path
  $name nullvalue NULL
  $name enable_load_extension 1
  $name eval {SELECT load_extension($::extension)}
}

# SQLite before 3.43 misprints some REALs if its compiler has no long double, as Microsoft's has not.
sqlite3 db :memory:
tcltest::testConstraint exactReals [db onecolumn {SELECT CAST(1000.0 / 34 AS TEXT) <> '29.4117647058823'}]
tcltest::testConstraint statementTable [db exists {SELECT 1 FROM pragma_module_list WHERE name = 'sqlite_stmt'}]
db close

# Starts again with an empty scratch folder and a new connection, and runs `sql` there.
proc fresh {{sql ""} {path :memory:}} {
  if {[info commands db] ne ""} {db close}
  cd $::scratch
  file delete -force work
  file mkdir work
  cd work
  connect db $path
  db eval " $sql"
}

# The rows that `sql` returns, one on each line, with | between the cells. $variables in the SQL are
# the caller's. Cells are caught as they are set, since two columns may have one name.
proc rows {sql {connection db}} {
  upvar 1 __row row __cells cells __lines lines
  unset -nocomplain row
  lassign {} cells lines
  trace add variable row write {apply {{array name operation} {
    upvar 1 __row row __cells cells
    if {$name ne "*"} {lappend cells $row($name)}
  }}}
  # Without the blank, SQL that opens with a comment would be taken for an option.
  uplevel 1 [list $connection eval " $sql" __row {
    lappend __lines [join $__cells |]
    set __cells {}
  }]
  join $lines \n
}

# Runs the sqlite3 shell with the extension loaded. `shell_command` gives the words for exec or open.
proc shell_command {args} {
  list {*}$::host_prefix [setting SQLITE3 sqlite3] -batch -bail -init $::null_device :memory: \
      ".load '$::extension'" {*}$args
}

proc shell {args} {exec {*}[shell_command {*}$args]}

# Runs the shell with a file's bytes coming through a pipe, and returns all that was printed.
proc piped {path args} {
  set channel [open |[list {*}[shell_command {*}$args] >& $::scratch/printed] wb]
  catch {puts -nonewline $channel [read_bytes $path]}
  catch {close $channel}
  string trimright [string map {\r\n \n} [read_file $::scratch/printed]] \n
}

# Returns the name of a new named pipe that gives a file's bytes. If a variable is named, the pipe
# ends only once the channel in it is closed.
proc pipe_from {path {writer_variable ""}} {
  if {$::on_windows} {
    lassign [serve_pipe $path] name channel
  } else {
    exec mkfifo [set name pipe[incr ::pipe_count]]
    set channel [open |[list sh -c {exec cat "$0" - > "$1" 2> /dev/null} $path $name > /dev/null] w]
  }
  if {$writer_variable ne ""} {
    uplevel 1 [list set $writer_variable $channel]
  } else {
    fconfigure $channel -blocking 0
    close $channel
  }
  return $name
}

# Starts hosts/windows/pipe.c, and returns the pipe's name and the channel to that program.
proc serve_pipe {args} {
  set name //./pipe/secsort-[pid]-[incr ::pipe_count]
  set channel [open |[list $::build/pipe $name {*}$args] r+]
  gets $channel
  list $name $channel
}

proc kill_process {id} {
  if {$::on_windows} {exec taskkill /f /pid $id} else {exec sh -c {kill -9 $0} $id}
}

# Runs the shell from a line of sh, in which it is "$@", and returns all that was printed. Needs
# -constraints sh.
proc in_sh {line args} {output_of sh -c $line sh {*}[shell_command {*}$args]}

# The same where the line may mount file systems that only it sees. Needs -constraints mounts.
proc in_own_mounts {line args} {output_of unshare -rm sh -c $line sh {*}[shell_command {*}$args]}

proc output_of {args} {
  catch {exec {*}$args 2>@1} output
  return $output
}

# Runs one of the programs in tests/hosts, and returns all that it printed.
proc run_host {name args} {
  output_of {*}[expr {$::sanitized ? "" : $::host_prefix}] $::build/$name {*}$args
}

# One counter of the last job.
proc stat {stage name} {
  db onecolumn {SELECT value FROM secsort_stats WHERE stage = $stage AND name = $name}
}

# A SELECT of the numbers i from 1 to `count`, to put after FROM.
proc series {count} {
  return "(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s LIMIT $count) SELECT i FROM s)"
}

# ---- Files

# Text goes out as UTF-8, with its line ends as they stand. Folders are made as needed.
proc write_file {path text} {write_bytes $path [encoding convertto utf-8 $text]}
proc read_file {path} {encoding convertfrom utf-8 [read_bytes $path]}

proc write_bytes {path bytes} {
  file mkdir [file dirname $path]
  set channel [open $path wb]
  try {puts -nonewline $channel $bytes} finally {close $channel}
}

proc read_bytes {path} {
  set channel [open $path rb]
  try {read $channel} finally {close $channel}
}

# The names in a folder, hidden ones too, in order.
proc names_in {{folder .}} {
  set names [glob -nocomplain -tails -directory $folder * .*]
  lappend names {*}[glob -nocomplain -tails -directory $folder -types hidden *]
  lsort -unique [lsearch -all -inline -not -regexp $names {^\.\.?$}]
}

# ---- Tests. Each takes tcltest's options last, such as -constraints fullSize.

# The script, run at the global level, returns `expected`.
proc check {name script expected args} {
  uplevel #0 [list tcltest::test $name "" -body $script -result $expected -returnCodes {ok return} \
      {*}$args]
}

# The SQL returns the `expected` rows. If they start on a new line, their indentation is dropped.
proc sql_test {name sql expected args} {
  check $name [list rows $sql] [dedent $expected] {*}$args
}

# The SQL fails with one line that starts with "secsort: " and goes on as the glob `pattern` does.
proc error_test {name sql pattern args} {
  check $name [list error_of $sql] "secsort: $pattern" -match glob {*}$args
}

# The one-line message with which `sql` fails.
proc error_of {sql {connection db}} {
  if {![catch {uplevel 1 [list rows $sql $connection]} result]} {return "no error, but: $result"}
  if {[string first \n $result] >= 0} {return "an error of several lines: $result"}
  return $result
}

proc dedent {text} {
  if {![regexp {^\n( *)} $text -> indent]} {return $text}
  string range [string map [list \n$indent \n] [regsub {\n *$} $text ""]] 1 end
}

# Skips the rest of the file unless the constraint holds.
proc needs {constraint} {
  if {[tcltest::testConstraint $constraint]} return
  check "the rest of the file" {} {} -constraints $constraint
  finish
}

proc finish {} {
  if {[info commands db] ne ""} {db close}
  cd $::root
  file delete -force $::scratch
  upvar #0 tcltest::numTests count
  set skipped [expr {[setting MATCH *] eq "*" ? $count(Skipped) : 0}]
  puts "$count(Passed) passed, $count(Failed) failed, $skipped skipped"
  exit [expr {$count(Failed) > 0}]
}

# ---- Random data, the same on each run unless SEED is set

set seed [setting SEED 1]

# Starts the sequence that belongs to `name`, so that a test can be run alone.
proc reseed {name} {expr {srand([zlib crc32 [encoding convertto utf-8 "$::seed $name"]])}}

proc random_below {limit} {expr {wide(rand() * $limit)}}
proc random_between {least most} {expr {$least + [random_below [expr {$most - $least + 1}]]}}
proc chance {probability} {expr {rand() < $probability}}
proc pick {choices} {lindex $choices [random_below [llength $choices]]}

reseed [file tail $argv0]

if {$flavour eq "wasm"} {source $root/tests/wasm/harness.tcl}
