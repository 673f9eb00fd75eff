//! The service that the canary measures: a real HTTP server on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

pub const PRICES: &str = "app/prices.csv";

/// Quotes each product of the price list in turn, until the tour ends. Returns its address.
pub fn open(prices: String) -> String {
    let socket = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
    let url = format!("http://{}/quote", socket.local_addr().expect("the socket is bound"));
    thread::spawn(move || {
        for (stream, product) in socket.incoming().flatten().zip(prices.lines().cycle()) {
            // A connection that fails is the canary's to report.
            quote(&stream, product).ok();
        }
    });
    url
}

fn quote(mut stream: &TcpStream, product: &str) -> io::Result<()> {
    for line in BufReader::new(stream).lines() {
        if line?.is_empty() {
            break;
        }
    }
    let (status, body) = match product.split_once(',').map(|(_, price)| price.parse::<f64>()) {
        Some(Ok(price)) => ("200 OK", format!("{price:.2}")),
        _ => ("500 Internal Server Error", "not a price".to_owned()),
    };
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())
}
