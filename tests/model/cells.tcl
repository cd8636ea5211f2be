# Random columns of SQL literals. Each kind of cell aims at some path or edge of the engine.

namespace eval cell {
  proc text {string} {
    if {[regexp {^[ -~]*$} $string]} {return '[string map {' ''} $string]'}
    return "CAST(x'[binary encode hex [encoding convertto utf-8 $string]]' AS TEXT)"
  }

  proc drawn_from {pieces most} {
    for {set i [random_between 0 $most]; set drawn ""} {$i > 0} {incr i -1} {
      append drawn [pick $pieces]
    }
    return $drawn
  }

  proc digits {most} {return [random_below 10][drawn_from {0 0 1 2 5 7 9 9} [expr {$most - 1}]]}

  proc small {} {random_between -20 120}
  proc wide {} {
    set power [expr {[pick {1 -1}] * [pick {2 10}] ** [random_between 1 18] + [random_between -1 1]}]
    pick [list $power $power [expr {wide(rand() * 2 ** 62) + [random_below 999]}] \
        9223372036854775807 -9223372036854775808 9007199254740993]
  }
  proc real {} {
    pick [list [small].0 [small].5 [small].1 [digits 3].[digits 4]e[random_between -30 30] \
        -0.0 9007199254740992.0 9223372036854775808.0 -9223372036854775808.0 1e300 5e-324]
  }
  proc spelled_integer {} {text [pick [list [small] [small] [wide]]]}
  proc spelled_decimal {} {text [pick {"" -}][random_below 100].[digits 3]}
  proc odd_number {} {
    set body [pick [list [digits 2] [digits 2]. .[digits 2] [digits 3].[digits 3] [digits 40] \
        1.[string repeat 0 20][digits 2] 00[small]]]
    set exponent [pick [list "" "" "" e[random_between -3 3] E+[digits 1] e[pick {400 -400}]]]
    text [pick {"" "" "" " "}][pick {"" "" + -}]$body$exponent[pick {"" "" "" "  "}]
  }
  proc number_or_missing {} {expr {[chance 0.03] ? [text NA] : [spelled_integer]}}
  proc timestamp {} {
    text [clock format [expr {1709160000 + [random_below 200000]}] -gmt 1 \
        -format {%Y-%m-%d %H:%M:%S}]
  }
  proc word {} {text [drawn_from {a b A B z _ " "} 4]}
  proc hex {} {text x[drawn_from {0 1 2 3 4 5 6 7 8 9 a b c d e f} 32]}
  proc prefixed {} {
    text [string range [string repeat /a/long/path 30] 0 [pick {6 7 8 15 16 40 246 300}]][
        drawn_from {a b 1} 3]
  }
  proc version {} {text [pick {v V v-}][drawn_from {0 1 2 9 10 007 . a B /} 5]}
  proc unicode {} {
    return "char([join [split [string trim [drawn_from {
      {97 } {233 } {20013 } {25991 } {65374 } {128512 } {127 }} 4]]] ,])"
  }
  proc punctuated {} {text [drawn_from {a b , ; \" ' \\ " " |} 4]}
  proc multiline {} {text [drawn_from {a , \" \n \r \t} 4]}
  proc control {} {text a[drawn_from [list \0 \0 \1 \2 \37 a] 10]}
  proc blob {} {return x'[drawn_from {00 01 31 61 fe ff} 10]'}
  proc number {} {[pick {small real spelled_integer spelled_decimal odd_number wide}]}
  proc mixed {} {[pick {number number word version control blob prefixed}]}

  # Those that a text file can hold, and the rest.
  variable printable {
    small small wide spelled_integer spelled_decimal odd_number number_or_missing timestamp word
    word hex prefixed version unicode punctuated multiline
  }
  variable all [list {*}$printable real number number control blob mixed mixed]
}

# Cells of one kind: few or many distinct ones, now and then skewed, in order, or with NULLs.
proc random_column {kind row_count} {
  set pool_size [expr {min($row_count, [pick {1 3 10 10 100 2000 50000}]) + 1}]
  set pool [lmap _ [lrepeat $pool_size {}] {cell::$kind}]
  set nulls [pick {0 0 0 0.02 0.3}]
  set skew [pick {0 0 0 0.9}]
  set cells [lmap _ [lrepeat $row_count {}] {
    lindex [list NULL [lindex $pool [expr {rand() < $skew ? 0 : int(rand() * $pool_size)}]]] \
        [expr {rand() >= $nulls}]
  }]
  expr {[chance 0.15] ? [lsort -dictionary [pick {-increasing -decreasing}] $cells] : $cells}
}
