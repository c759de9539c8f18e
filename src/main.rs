fn main() -> std::process::ExitCode {
    holdpoint::main()
}
