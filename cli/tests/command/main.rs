//! Runs the command as a user would, against real servers.

mod checking;
mod inputs;
mod interruptions;
mod loading;
mod manual;
mod reports;
mod shell;
mod transfers;
