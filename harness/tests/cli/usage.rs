//! Exit codes and messages for wrong options, and the commands that only print.

use std::process::Stdio;

use crate::common::Sandbox;

#[test]
fn a_wrong_option_exits_2_and_names_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.yaml", "version: 1\nop: ADD\ncasse: []\n");
    sandbox.write("tab.yaml", "version: 1\nop: ADD\ncases:\n\t- name: a\n");
    sandbox.write("web.yaml", "version:\u{a0}1\nop: ADD\n");
    sandbox.write("mac.log", "Backend 1/1: CPU\r  ADD(type=f32): OK\r");
    for (arguments, cause) in [
        ("check tab.yaml", "line 4 is indented with a tab"),
        ("check web.yaml", "line 1 has a no-break space"),
        ("import mac.log", "CR alone"),
        ("--op MUL_MTA", "did you mean `MUL_MAT`?"),
        ("-o ADD -b emu:bmh", "`emu:bmg`"),
        ("-o ADD -b SYCL0", "needs --ggml"),
        ("-o 'ADD('", "unclosed group"),
        ("--suite quik", "did you mean `quick`?"),
        ("--shard 0/4", "I from 1 to N"),
        ("--shard 1/2 --seed random", "share a seed"),
        ("--timeout 0", "above 0"),
        ("-j 0", "--jobs"),
        ("--precision acumulator=f16", "did you mean `accumulator`?"),
        ("--precision accumulator=f8", "`f16`"),
        ("--backend ggml", "needs --ggml"),
        ("--backend l0 --ggml .", "cannot be used"),
        ("--resume", "--results"),
        ("replay 'NEG a=f32[4]' --results r.jsonl --resume", "unexpected argument '--resume'"),
        ("--rerun absent.jsonl", "absent.jsonl"),
        ("--cases bad.yaml", "bad.yaml:3"),
        ("check bad.yaml", "bad.yaml:3"),
        ("replay 'ADD a=f32[4] b=f32[3] fill=exact seed=0'", "cannot read the case"),
    ] {
        sandbox.run(arguments).exits(2).says(cause);
    }
}

#[test]
fn a_run_in_which_nothing_ran_exits_3() {
    let sandbox = Sandbox::new();
    sandbox.run("-b emu:bmg -o NEG --suite quick -p nowhere").exits(3).says("has no cases");
    sandbox.run("list -o NEG --suite quick -p nowhere").exits(3);
    sandbox.run("-b emu:bmg --kernels kernels -o ADD --suite quick").exits(3).says("was skipped");
}

#[test]
fn a_result_file_that_cannot_be_written_exits_3() {
    let (sandbox, run) = (Sandbox::new(), "-b emu:bmg -o NEG --suite quick --results");
    sandbox.run(&format!("{run} absent/r.jsonl")).exits(3).says("cannot write absent/r.jsonl");
    if cfg!(target_os = "linux") {
        sandbox.run(&format!("{run} /dev/full")).exits(3).says("No space left");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for (arguments, code) in
        [("list -o NEG", 0), ("schema", 0), ("-b emu:bmg -o NEG --suite quick", 3)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let sandbox = Sandbox::new();
        let output = sandbox.command(arguments).stdout(Stdio::from(writer)).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(code), vec![]), "{arguments}");
    }
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let sandbox = Sandbox::new();
    let is_coloured = |variables: &[&str]| {
        let mut command = sandbox.command("devices");
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stdout.contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn the_commands_that_only_print_do_so() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "mine.yaml",
        "version: 1\nop: NEG\ncases:\n  - { name: one, id: 'NEG a=f32[3] fill=exact seed=0' }\n",
    );
    for (arguments, text) in [
        ("--version", env!("CARGO_PKG_VERSION")),
        ("--help", "Examples:"),
        ("--list-ops", "\nMUL_MAT\n"),
        ("devices", "emu:a770"),
        ("completions bash", "--shard"),
        ("schema table", "group_count"),
        ("check mine.yaml", "mine.yaml: 1 case"),
        ("check kernels", "kernels for CONT, NEG, SCALE"),
    ] {
        sandbox.run(arguments).exits(0).prints(text);
    }
}
