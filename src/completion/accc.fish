complete -c accc -n __fish_is_first_arg -a '@COMMANDS@'
complete -c accc -n '__fish_seen_subcommand_from explain' -f -a '@CODES@'
complete -c accc -n '__fish_seen_subcommand_from completion' -f -a '@SHELLS@'
complete -c accc -n 'string match -q -- "-*" (commandline -ct)' -f -a '@OPTIONS@'
