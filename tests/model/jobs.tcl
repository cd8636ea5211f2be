# Random jobs over a random table t(id, a, b, c, d, e, p), and their options as users write them.
# A job's `kinds` gives each column's kind of cell, and `rows` the table as VALUES.

proc random_term {column collations} {
  list $column [pick $collations] [pick {"" "" asc desc desc}] \
      [pick {"" "" "" "nulls first" "nulls last"}]
}

proc shuffled {items} {
  lmap pair [lsort -real -index 0 [lmap item $items {list [expr {rand()}] $item}]] {lindex $pair 1}
}

proc has_kind {job columns kinds} {
  foreach column $columns {if {[dict get $job kinds $column] in $kinds} {return 1}}
  return 0
}

set named_collations {auto binary numeric natural natural_nocase nocase rtrim by_length}
set blob_kinds {blob mixed}

proc random_columns {job} {
  set unsaid [lrepeat 12 ""]
  set others [lassign [shuffled {a b c d e}] first second]
  set keys [lrange [list $first $second] 0 [pick {-1 0 0 0 0 1}]]
  set values [lrange $others 0 [pick {0 0 0 0 1 2}]]
  set orders [lrange [shuffled [pick [list $values $others {a b c d e}]]] 0 [pick {-1 0 0 0 1 1 2}]]
  set collations [list {*}$unsaid {*}$::named_collations]
  dict set job keys [lmap column $keys {random_term $column $collations}]
  dict set job values $values
  dict set job orders [lmap column $orders {random_term $column $collations}]
  if {[chance 0.35]} {dict set job orders default}
  if {[dict get $job orders] eq ""} {return $job}
  if {[chance 0.25]} {dict set job options desc yes}
  if {[chance 0.15]} {dict set job options collate [pick $::named_collations]}
  return $job
}

proc random_listing {job} {
  set values [dict get $job values]
  if {[chance 0.3]} {dict set job options limit [pick {1 2 3 10 200}]}
  if {[chance 0.3]} {dict set job options distinct [pick {yes yes adjacent}]}
  lassign [lindex [order_terms $job] 0] first collation
  if {$first ne "" && $collation in {"" auto numeric} && [chance 0.3]} {
    dict set job kinds $first [pick {small timestamp}]
    dict set job options gap [pick {0 1 5 3600}]
  }
  if {[chance 0.25]} {return [dict set job options rows yes]}
  if {[chance 0.25]} {dict set job options nulls keep}
  if {[chance 0.2] && ![has_kind $job $values $::blob_kinds]} {
    return [dict set job options format json]
  }
  if {[chance 0.2]} {dict set job options format plain}
  if {[chance 0.3]} {dict set job options sep [pick {; " " - . b " | " \u4e2d}]}
  return $job
}

# The model hashes a key's own text, which is its part only where equal keys are spelled alike.
proc random_partitioning {job} {
  if {[chance 0.6]} {return $job}
  dict set job options partitions [pick {2 3 7 40}]
  set keys [dict get $job keys]
  set choices {range column}
  if {[regexp {^(binary| )*$} [join [lmap term $keys {lindex $term 1}]]] &&
      ![has_kind $job [columns_of $keys] {real number mixed}]} {
    lappend choices hadoop hadoop
    if {![has_kind $job [columns_of $keys] {blob control}]} {lappend choices java}
  }
  set choice [pick $choices]
  if {$choice eq "column"} {return [dict set job options partition p]}
  dict set job options partitioner $choice
}

proc with_random_rows {job row_count} {
  set columns [lmap name {a b c d e} {random_column [dict get $job kinds $name] $row_count}]
  lassign $columns a b c d e
  set parts [option $job partitions 1]
  set id 0
  dict set job rows [lmap a $a b $b c $c d $d e $e {
    string cat "([incr id], $a, $b, $c, $d, $e, [random_below $parts])"
  }]
}

# `from_file`: every cell is text that a file can hold.
proc random_job {row_count from_file} {
  set job [dict create options {} from_file $from_file]
  foreach column {a b c d e} {
    dict set job kinds $column [pick [expr {$from_file ? $cell::printable : $cell::all}]]
  }
  with_random_rows [random_partitioning [random_listing [random_columns $job]]] $row_count
}

proc table_sql {job} {
  set type [expr {[dict get $job from_file] ? " TEXT" : ""}]
  set sql "CREATE TABLE t(id, [join [lmap name {a b c d e p} {string cat $name $type}] {, }]);"
  if {[dict get $job rows] eq ""} {return $sql}
  return "$sql INSERT INTO t VALUES [join [dict get $job rows] {, }];"
}

# `columns`: whether to name them, as all but secsort_group do.
proc terms_text {terms {columns 1}} {
  set texts [lmap term $terms {
    lassign $term column collation direction nulls
    if {!$columns} {set column ""}
    if {$collation ne ""} {set collation "collate $collation"}
    if {"$column$collation$direction" eq ""} {set direction asc}
    concat $column $collation $direction $nulls
  }]
  return ([join $texts {, }])
}

proc listing_options {options} {
  set texts {}
  dict for {name value} $options {
    if {$name eq "sep"} {set value \"$value\"}
    lappend texts [expr {$value eq "yes" ? $name : "$name=$value"}]
  }
  return $texts
}

proc options_text {job args} {
  set texts [list key=[terms_text [dict get $job keys]] value=([join [dict get $job values] {, }])]
  if {[dict get $job orders] ne "default"} {lappend texts order=[terms_text [dict get $job orders]]}
  join [list {*}$texts {*}[listing_options [dict get $job options]] {*}$args] {, }
}
