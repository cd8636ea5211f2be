# Words under their first letter, shortest first, by a collation written in Tcl. From the project's
# root:
#   tclsh examples/tcl/by_length.tcl
package require sqlite3

sqlite3 db :memory:
db enable_load_extension 1
db eval {SELECT load_extension('./secsort')}

proc compare_lengths {a b} {expr {[string length $a] - [string length $b]}}
db collate by_length compare_lengths

db eval {CREATE TABLE words(letter, word)}
foreach word {partition sort shuffle part spill} {
  db eval {INSERT INTO words VALUES (substr($word, 1, 1), $word)}
}

db eval {SELECT * FROM secsort('words', 'collate=by_length, sep=" "')} {
  puts "$key: $value"
}
