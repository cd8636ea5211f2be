# Stands in for SQLite's Tcl binding, so that the suite runs on the WebAssembly module. Each
# connection is a database of bridge.js, which runs in Node and describes the messages.

namespace eval wasm {
  variable folder [file dirname [file normalize [info script]]]
  variable node [open |[list node $folder/bridge.js 2>@stderr] r+]
  fconfigure $node -translation binary -buffering line

  # For each connection, the text that stands for NULL.
  variable null
}

# Like the real binding, this takes a value's SQL type from how Tcl holds it.
proc wasm::encode {value} {
  set held [tcl::unsupported::representation $value]
  switch -glob $held {
    {value is a int *} - {value is a wideInt *} {return i[expr {$value}]}
    {value is a double *} {return r[string map {Inf Infinity} [expr {$value}]]}
    {value is a bytearray *no string representation} {return b[binary encode hex $value]}
  }
  encode_text $value
}

proc wasm::encode_text {text} {return t[binary encode hex [encoding convertto utf-8 $text]]}

proc wasm::decode {words null} {
  lmap word $words {
    set rest [string range $word 1 end]
    switch [string index $word 0] {
      n {set null}
      i {expr {wide($rest)}}
      r {expr {double($rest)}}
      t {encoding convertfrom utf-8 [binary decode hex $rest]}
      b {binary decode hex $rest}
    }
  }
}

# Sends a request, and serves Node's own until the answer comes. Scripts run at `level`.
proc wasm::ask {level verb connection {texts {}} {words {}}} {
  variable node
  variable null
  puts $node [join [list $verb {*}[lmap text [list $connection {*}$texts] {encode_text $text}] {*}$words]]
  while {[gets $node line] >= 0} {
    set values [decode [lassign [split $line] verb] $null($connection)]
    if {$verb eq "return"} {return $values}
    if {$verb eq "throw"} {error [lindex $values 0]}
    if {[catch {serve_call $level {*}$values} answer]} {
      puts $node "throw [encode_text $answer]"
    } else {
      puts $node "return $answer"
    }
  }
  error "Node has ended"
}

# The name and the value of each variable that the SQL may mean.
proc wasm::variables {level sql} {
  set words {}
  foreach name [regexp -all -inline {[$:@](?:\w|::)+(?:\([^)\s]*\))?} $sql] {
    if {[catch {uplevel #$level [list set [string range $name 1 end]]} value]} continue
    set is_blob [string match @* $name]
    if {$is_blob} {set value b[binary encode hex $value]} else {set value [encode $value]}
    lappend words [encode_text $name] $value
  }
  return $words
}

proc wasm::serve_call {level type script args} {
  set result [uplevel #$level [list {*}$script {*}$args]]
  if {$type eq "text"} {encode_text $result} else {encode $result}
}

# Gives the names of the columns and the cells, in turn, for each statement that has columns.
proc wasm::run {level connection sql} {
  set values [ask $level run $connection [list [pwd] $sql] [variables $level $sql]]
  set tables {}
  for {set at 0} {$at < [llength $values]} {incr at [expr {$size + 1}]} {
    set size [lindex $values $at]
    lappend tables [lrange $values $at+1 $at+$size]
  }
  return $tables
}

proc wasm::cells {level connection sql} {
  set all {}
  foreach {names cells} [run $level $connection $sql] {lappend all {*}$cells}
  return $all
}

proc wasm::each_row {level connection sql array script} {
  foreach {names cells} [run $level $connection $sql] {
    set variables [lmap name $names {expr {$array eq "" ? "$name" : "$array\($name)"}}]
    if {$array ne ""} {uplevel #$level [list set $array\(*) $names]}
    uplevel #$level [list foreach $variables $cells $script]
  }
}

# ---- A connection's methods

proc wasm::method {connection name args} {
  if {[info commands ::wasm::method_$name] eq ""} {return [missing_method $name]}
  method_$name [expr {[info level] - 1}] $connection {*}$args
}

proc wasm::method_eval {level connection sql args} {
  if {$args eq ""} {return [cells $level $connection $sql]}
  each_row $level $connection $sql [lindex $args end-1] [lindex $args end]
}

proc wasm::method_onecolumn {level connection sql} {lindex [cells $level $connection $sql] 0}
proc wasm::method_exists {level connection sql} {expr {[llength [cells $level $connection $sql]] > 0}}
proc wasm::method_version {level connection} {cells $level $connection {SELECT sqlite_version()}}
proc wasm::method_nullvalue {level connection text} {set ::wasm::null($connection) $text}

proc wasm::method_transaction {level connection script} {
  run $level $connection BEGIN
  try {uplevel #$level $script} finally {run $level $connection COMMIT}
}

proc wasm::method_function {level connection name args} {
  set type [expr {"-returntype" in $args ? [lindex $args [lsearch $args -returntype]+1] : "any"}]
  ask $level function $connection [list $name $type [lindex $args end] [expr {"-deterministic" in $args}]]
}

proc wasm::method_collate {level connection name script} {
  ask $level collate $connection [list $name $script]
}

proc wasm::method_close {level connection} {
  ask $level close $connection
  rename ::$connection ""
}

# The bridge keeps no statements.
proc wasm::method_cache {args} {}

proc sqlite3 {connection args} {
  set ::wasm::null($connection) ""
  wasm::ask 0 open $connection
  interp alias {} $connection {} wasm::method $connection
}
