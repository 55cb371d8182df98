fn main() -> std::process::ExitCode {
    throughline_top::cli::main()
}
