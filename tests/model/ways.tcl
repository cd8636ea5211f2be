# Each way in, compared with the table `expected`. A difference is thrown, with the SQL that shows it.

# Spells a cell so that any difference of type or of bytes shows.
proc exactly {expressions} {
  set cells [lmap cell $expressions {
    string cat "iif(instr(CAST($cell AS BLOB), x'00'), typeof($cell) || hex($cell), quote($cell))"
  }]
  join $cells " || '|' || "
}

proc require_same {what got wanted} {
  if {$got eq $wanted} return
  for {set row 0} {[lindex $got $row] eq [lindex $wanted $row] && $row < [llength $got]} {} {incr row}
  error "$what\nrow $row of [llength $got]: [string range [lindex $got $row] 0 400]\nrow $row of\
      [llength $wanted], expected: [string range [lindex $wanted $row] 0 400]"
}

proc require_rows {columns from wanted_columns {wanted_from expected} {context ""}} {
  set what "${context}SELECT [join $columns {, }] FROM $from"
  if {[catch {db eval "SELECT [exactly $columns] FROM $from"} got]} {error "$what\n$got"}
  require_same $what $got [db eval "SELECT [exactly $wanted_columns] FROM $wanted_from"]
}

proc result_columns {job} {list {*}[columns_of [dict get $job keys]] {*}[dict get $job values]}

# The function's name, its source, and the options that reading it takes.
proc source_of {job} {
  if {[dict get $job from_file]} {return {secsort_file 't.csv' header delimiter=\",\"}}
  return {secsort 't'}
}

proc write_source_file {} {
  set cells [lmap name {a b c d e} {
    string cat "iif($name GLOB '*\[^ -~\]*' OR $name GLOB '*\[\", \]*' OR $name = '',
                    '\"' || replace($name, '\"', '\"\"') || '\"', coalesce($name, ''))"
  }]
  set lines [db eval "SELECT CAST(id || ',' || [join $cells " || ',' || "] || ',' || p || char(10)
                             AS BLOB) FROM t"]
  write_bytes t.csv "id,a,b,c,d,e,p\n[join $lines ""]"
}

proc create_module {job run} {
  set reading [lassign [source_of $job] name source]
  set create "CREATE VIRTUAL TABLE temp.m USING $name\($source, [options_text $job {*}$reading {*}$run]);"
  db eval "DROP TABLE IF EXISTS temp.m; $create"
  return "$create\n"
}

proc through_module {job run} {
  set columns [list {*}[result_columns $job] n part]
  require_rows $columns m $columns expected [create_module $job $run]
}

# Several columns arrive as one JSON array, in which JSON lists nest.
proc packed {columns nested} {
  if {[llength $columns] == 1} {return $columns}
  if {$nested} {set columns [lmap column $columns {string cat json($column)}]}
  return json_array([join $columns ,])
}

proc through_function {job run} {
  set keys [columns_of [dict get $job keys]]
  set values [dict get $job values]
  foreach columns [list $keys $values] {
    if {[llength $columns] > 1 && [has_kind $job $columns $::blob_kinds]} return
  }
  set key [expr {$keys eq "" ? "NULL" : [packed $keys 0]}]
  set value [packed $values [expr {[option $job format] eq "json"}]]
  set reading [lassign [source_of $job] name source]
  require_rows {key value n part} "$name\($source, '[options_text $job {*}$reading {*}$run]')" \
      [list $key $value n part]
}

# The call of secsort_group that lists as the job does, or "" if there is none.
proc aggregate_call {job run} {
  set value [dict get $job values]
  set options [dict get $job options]
  foreach name {rows gap partitions} {if {[dict exists $options $name]} {return ""}}
  if {[llength $value] != 1} {return ""}
  set terms [order_terms $job]
  set sort_keys [columns_of $terms]
  if {$sort_keys eq $value} {
    set sort_keys {}
  } elseif {[dict exists $options distinct] && [lindex [identity_terms $job] 0 1] ne ""} {
    return ""
  }
  set texts [list order=[terms_text $terms 0] {*}[listing_options [dict remove $options desc collate]]]
  return "secsort_group([join [list $value '[join [list {*}$texts {*}$run] {, }]' {*}$sort_keys] {, }])"
}

proc through_aggregate {job run} {
  set call [aggregate_call $job $run]
  if {$call eq ""} return
  require_rows list "(SELECT $call AS list FROM t CROSS JOIN ranked ON position = t.rowid
                      GROUP BY key_rank ORDER BY key_rank)" [dict get $job values]
}

# A cell as the writers spell it.
proc written_cell {job column} {
  set text "coalesce($column, '') || ''"
  set is_list [expr {$column in [dict get $job values] && ![option $job rows no]}]
  if {[option $job rows no] && [option $job format] ni {json plain}} {
    return "iif($text LIKE '\"%', '\"' || replace($text, '\"', '\"\"') || '\"', $text)"
  }
  if {[option $job format] ne "json" || $is_list} {return $text}
  return "iif([breaks_tsv $text] OR $text LIKE '\"%', json_quote($text), $text)"
}

proc breaks_tsv {text} {return "(instr($text, char(9)) OR instr($text, char(10)) OR instr($text, char(13)))"}

proc through_writer {job run} {
  set cells [lmap column [result_columns $job] {written_cell $job $column}]
  set reading [lassign [source_of $job] name source]
  set sql "SELECT * FROM ${name}_write($source, 'out', '[options_text $job {*}$reading {*}$run]')"
  file delete -force out
  if {[db exists "SELECT 1 FROM expected WHERE [join [lmap cell $cells {breaks_tsv $cell}] { OR }]"]} {
    set message [error_of $sql]
    if {![string match "secsort: *format=json*" $message] || [file exists out]} {error "$sql\n$message"}
    return
  }
  if {[catch {db eval $sql} message]} {error "$sql\n$message"}
  set parts [option $job partitions]
  for {set part 0} {$part < [option $job partitions 1]} {incr part} {
    set path [expr {$parts eq "" ? "out" : [format out/part-r-%05d $part]}]
    set lines [db eval "SELECT CAST([join $cells " || char(9) || "] || char(10) AS BLOB)
                        FROM expected WHERE part = $part"]
    require_same "$sql; -- $path" [split [read_bytes $path] \n] [split [join $lines ""] \n]
  }
}

# Whatever the planner skips, an outer query must see what it would see in a plain table.
proc through_outer_queries {job run} {
  set context [create_module $job $run]
  set columns [list {*}[result_columns $job] n part]
  set first [lindex $columns 0]
  set cells [db eval "SELECT quote($first) FROM expected WHERE typeof($first) <> 'real'"]
  lappend cells 1 '1' 1.0 'a' NULL
  set some [lrange [shuffled $columns] 0 [random_below 2]]
  set other [pick $columns]
  foreach {selected clauses} [list \
      $some "WHERE $first = [pick $cells]" \
      $some "WHERE $first = [pick $cells] COLLATE [pick {nocase rtrim secsort_numeric}]" \
      $some "WHERE $first IS [pick $cells] AND n > [random_below 2]" \
      $some "LIMIT [random_below 4] OFFSET [random_below 3]" \
      $some "WHERE part = 1 LIMIT 2" \
      [list "rank"] "ORDER BY $first [pick {ASC ASC DESC {NULLS LAST}}] LIMIT [pick {-1 -1 2}]" \
      [list "rank"] "WHERE $other IS NOT NULL ORDER BY [pick {part n}], $first LIMIT 5" \
      count(*) "WHERE $first IN ([pick $cells], [pick $cells]) OR n = 2" \
      count(*) "GROUP BY $first ORDER BY 1"] {
    # 1 and 1.0 tie, so either may come first.
    if {$selected eq "rank"} {set selected [list "iif(typeof($first) = 'real' OR typeof($first) = 'integer', $first + 0.0, $first)"]}
    require_rows $selected "m $clauses" $selected "expected $clauses" $context
  }
}
