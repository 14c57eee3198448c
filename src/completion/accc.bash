_accc() {
  # Bash breaks words at `=`, so the word is taken from the line.
  local line=${COMP_LINE:0:COMP_POINT} choices=
  local word=${line##*[[:space:]]}
  case $COMP_CWORD:${COMP_WORDS[1]}:$word in
    *:*:-*) choices='@OPTIONS@' ;;
    1:*) choices='@COMMANDS@' ;;
    2:explain:*) choices='@CODES@' ;;
    2:completion:*) choices='@SHELLS@' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  if [[ $word == *=* && $COMP_WORDBREAKS == *=* ]]; then
    COMPREPLY=("${COMPREPLY[@]#*=}")
  elif [[ $COMP_CWORD == 1 && $word != -* && ${#COMPREPLY[@]} != 0 ]]; then
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
  fi
}
complete -o default -F _accc accc
