complete -c simstage -n __fish_use_subcommand -f \
    -a '(simstage --help | string replace -rf "^  ([a-z]+) +" \'$1\t\')'
complete -c simstage -n 'not __fish_use_subcommand; and string match -q -- "-*" (commandline -ct)' -f \
    -a '(simstage (commandline -opc)[2] --help 2>/dev/null | string replace -rf "^  (-[-a-z]+).*" \'$1\')'
