# What a job must give, worked out by the plain SQL of sql/stages.
#
# Those views sort by one key and one sort key. A job of several terms is brought to that form as
# in Hadoop, by a composite key: each tuple becomes its rank under SQLite's ORDER BY.
#
# A job is a dict. `keys` and `orders` are lists of terms {column collation direction nulls}, in
# which "" is left unsaid; `values` lists columns; `options` is a dict of the other options.

proc load_stages {} {
  foreach path [lsort [glob -directory $::root/sql/stages *.sql]] {rows [read_file $path]}
}

proc option {job name {default ""}} {
  expr {[dict exists $job options $name] ? [dict get $job options $name] : $default}
}

# Puts a table in place of a stage's view, or of an earlier such table.
proc replace_stage {name select} {
  set type [db onecolumn {SELECT type FROM sqlite_schema WHERE name = $name}]
  db eval "CREATE TABLE next_stage AS $select; DROP $type $name;
           CREATE TABLE $name AS SELECT * FROM next_stage; DROP TABLE next_stage"
}

# The job's order terms, with what `desc` and `collate=` add to them.
proc order_terms {job} {
  set terms [dict get $job orders]
  if {$terms eq "default"} {set terms [dict get $job values]}
  lmap term $terms {
    lassign $term column collation direction nulls
    if {$collation eq ""} {set collation [option $job collate]}
    if {$direction eq "" && [option $job desc no]} {set direction desc}
    list $column $collation $direction $nulls
  }
}

# `distinct` follows a collation only where an order term on that value names one.
proc identity_terms {job} {
  lmap column [dict get $job values] {
    list $column [lindex [lsearch -inline -index 0 [order_terms $job] $column] 1]
  }
}

proc tuple_rank {terms default_collation} {
  if {$terms eq ""} {return 1}
  set order [lmap term $terms {
    lassign $term column collation direction nulls
    if {$collation eq ""} {set collation $default_collation}
    plain_order $column $collation $direction $nulls
  }]
  return "dense_rank() OVER (ORDER BY [join $order ,])"
}

proc columns_of {terms} {lmap term $terms {lindex $term 0}}

proc set_job_row {job} {
  set keep [expr {[option $job rows no] || [llength [dict get $job values]] != 1}]
  db eval "UPDATE job SET nulls = '[expr {$keep ? "keep" : [option $job nulls skip]}]'"
  foreach name {partitions partitioner gap distinct limit format sep} {
    set value [option $job $name]
    if {![dict exists $job options $name]} continue
    if {[string is integer -strict $value]} {incr value 0} else {set value '$value'}
    db eval "UPDATE job SET \"$name\" = $value"
  }
}

# Fills `ranked`: each row of `source` as the numbers that decide its place.
proc rank_rows {job source} {
  set keys [dict get $job keys]
  set orders [order_terms $job]
  set texts [lmap column [columns_of $keys] {string cat "coalesce($column, '') || ''"}]
  set only_value [expr {[llength [dict get $job values]] == 1 ? [dict get $job values] : 1}]
  set first [expr {[option $job gap] ne "" ? [lindex $orders 0 0] : "NULL"}]
  set identity [expr {[option $job distinct] ne "" ? [tuple_rank [identity_terms $job] binary] : 1}]
  db eval "CREATE TABLE ranked AS
    SELECT rowid AS position, [tuple_rank $keys binary] AS key_rank,
           [tuple_rank $orders auto] AS order_rank,
           [expr {$keys eq "" ? "''" : [join $texts " || char(9) || "]}] AS key_text,
           iif(CAST($first AS NUMERIC) = +$first, CAST($first AS NUMERIC), $first) AS measure,
           iif($only_value IS NULL, NULL, $identity) AS identity,
           [option $job partition 0] + 0 AS part
    FROM $source"
}

# With no key, ranges cut the one group between runs of tied rows.
proc ranges_cut_group {job} {expr {[dict get $job keys] eq "" && [option $job partitioner] eq "range"}}

proc assign_parts {job} {
  if {[option $job partitions 1] == 1 || [option $job partition] ne ""} return
  set by key_text
  if {[option $job partitioner] eq "range"} {
    set by [expr {[ranges_cut_group $job] ? "order_rank" : "key_rank"}]
  }
  replace_stage mapped "SELECT position, $by AS key FROM ranked"
  replace_stage key_parts {SELECT * FROM key_parts}
  db eval "CREATE INDEX by_key ON key_parts(key);
           UPDATE ranked SET part = (SELECT part FROM key_parts WHERE key = $by)"
}

# Fills `placed`: the rows in sorted order, each with its list and, if it is kept, its `n`.
proc place_rows {job} {
  set cut [ranges_cut_group $job]
  replace_stage sorted "
    SELECT row_number() OVER (ORDER BY part, key_rank, order_rank, position) AS place,
           iif($cut, 0, part) AS part, key_rank AS key, measure AS sort_key, identity AS value,
           order_rank AS standing, position, part AS final_part
    FROM ranked"
  replace_stage grouped {SELECT * FROM grouped}
  db eval {
    CREATE TABLE placed AS
    SELECT place, position, final_part AS part, grouped.list * 100000 + final_part AS list, n
    FROM sorted JOIN grouped USING (place) LEFT JOIN kept USING (place)
  }
}

# Fills `expected` as the module form would be: the keys, the values, n and part.
proc work_out {job {source t}} {
  set_job_row $job
  rank_rows $job $source
  assign_parts $job
  place_rows $job
  set keys [columns_of [dict get $job keys]]
  set values [dict get $job values]
  set from "placed JOIN $source ON $source.rowid = position"
  if {[option $job rows no]} {
    db eval "CREATE TABLE expected AS SELECT [join [list {*}$keys {*}$values] ,], n, part
             FROM $from WHERE n IS NOT NULL ORDER BY place"
    return
  }
  set selected $keys
  set joins ""
  foreach column $values {
    replace_stage kept "SELECT list, place, $column AS value FROM $from WHERE n IS NOT NULL"
    db eval "CREATE TABLE lists_of_$column AS SELECT * FROM lists"
    lappend selected "lists_of_$column.value AS $column"
    append joins " LEFT JOIN lists_of_$column USING (list)"
  }
  db eval "CREATE TABLE expected AS SELECT [join $selected ,], items AS n, part
           FROM (SELECT [join [list {*}$keys list part min(place)] ,], count(n) AS items
                 FROM $from GROUP BY list) $joins
           ORDER BY list"
}
