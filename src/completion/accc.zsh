#compdef accc
case $CURRENT:$words[2]:$PREFIX in
  *:*:-*) compadd -- @OPTIONS@ ;;
  2:*) compadd -- @COMMANDS@; _files ;;
  3:explain:*) compadd -- @CODES@ ;;
  3:completion:*) compadd -- @SHELLS@ ;;
  *) _files ;;
esac
