# secsort's collations written a second way, as text that SQLite's own ORDER BY puts in order.
# Nothing here calls the extension.

# A number's sign, size and digits. Text that is no number gives "".
proc number_rank {text} {
  if {![regexp {^ *([-+]?)(\d*)\.?(\d*)(?:[eE]([-+]?)0*(\d{1,18}))? *$} $text -> \
      sign whole fraction exponent_sign exponent] || "$whole$fraction" eq ""} {return ""}
  set digits [string trimleft $whole$fraction 0]
  if {$digits eq ""} {return 1}
  set size [expr {[string length $digits] - [string length $fraction]}]
  if {$exponent ne ""} {incr size $exponent_sign$exponent}
  set rank [expr {5 * 10 ** 18 + $size}][string trimright $digits 0]
  if {$sign ne "-"} {return 2$rank}
  return 0[string map {0 9 1 8 2 7 3 6 4 5 5 4 6 3 7 2 8 1 9 0} $rank]~
}

proc numeric_rank {type real hex} {
  if {$type eq "real"} {return a[number_rank [format %.770e $real]]}
  set rank [number_rank [binary decode hex $hex]]
  expr {$rank ne "" ? "a$rank" : "b$hex"}
}

# The kinds of `auto`, in their order. The only times in these tables are ISO 8601 text.
proc auto_kind_of {column} {
  return "CASE WHEN coalesce($column, '') = '' THEN 4 WHEN typeof($column) = 'blob' THEN 3
               WHEN [rank_of $column numeric] < 'b' THEN 0
               WHEN $column GLOB '????-??-?? *' AND julianday($column) THEN 1 ELSE 2 END"
}

# The terms of an ORDER BY that sorts as one of secsort's terms does.
proc plain_order {column collation direction nulls} {
  if {$collation ne "auto"} {
    return [concat [rank_of $column $collation] COLLATE [plain_collation $collation] $direction $nulls]
  }
  set first [expr {$nulls eq "nulls first" ? "$column IS NOT NULL," : ""}]
  return "$first [auto_kind_of $column], [rank_of "nullif($column, '')" numeric] $direction"
}

# Each run of digits becomes its length and then its digits.
proc natural_rank {fold hex} {
  set rank ""
  foreach {_ digits other} [regexp -all -inline {([0-9]+)|([^0-9])} [binary decode hex $hex]] {
    if {$digits ne ""} {
      set digits [string trimleft $digits 0]
      append rank [format 0%04d%s [string length $digits] $digits]
    } else {
      append rank [expr {$fold && [string match {[A-Z]} $other] ? [string tolower $other] : $other}]
    }
  }
  return x[binary encode hex $rank]
}

# A collation that only the host knows, with many ties.
proc by_length {a b} {expr {[string length $a] - [string length $b]}}

proc register_orders {} {
  db function numeric_rank -deterministic -returntype text numeric_rank
  db function natural_rank -deterministic -returntype text natural_rank
  db collate by_length by_length
}

# An expression that, under the collation of plain_collation, sorts as `column` under `collation`.
proc rank_of {column collation} {
  switch $collation {
    numeric {
      return "iif(typeof($column) IN ('null', 'blob'), $column,
                  numeric_rank(typeof($column), iif(typeof($column) = 'real', $column, 0),
                               hex($column)))"
    }
    natural - natural_nocase {
      set fold [expr {$collation ne "natural"}]
      return "iif(typeof($column) = 'text', natural_rank($fold, hex($column)), $column)"
    }
  }
  return $column
}

proc plain_collation {collation} {
  expr {$collation in {numeric natural natural_nocase} ? "binary" : $collation}
}
