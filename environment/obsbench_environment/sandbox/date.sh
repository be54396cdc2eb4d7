#!/bin/bash
# `date` on the frozen clock: $OBSBENCH_NOW, in epoch seconds, is the present.
when=now rest=()
while (($#)); do
  case $1 in
    -d | --date | -ud) [[ $1 == -ud ]] && rest+=(-u); when=${2-}; shift ;;
    --date=*) when=${1#--date=} ;;
    -d*) when=${1#-d} ;;
    -ud*) rest+=(-u); when=${1#-ud} ;;
    -r* | --reference* | -f* | --file* | --help | --version) exec /bin/date "${rest[@]}" "$@" ;;
    *) rest+=("$1") ;;
  esac
  shift
done
# GNU date refuses a second day or time, so the first base that it accepts supplies just what is missing.
read -r day time < <(/bin/date -d "@$OBSBENCH_NOW" '+%F %T %z')
for base in "$day $time" "$day"; do
  /bin/date -d "$base $when" "${rest[@]}" 2>/dev/null && exit
done
exec /bin/date -d "$when" "${rest[@]}"
