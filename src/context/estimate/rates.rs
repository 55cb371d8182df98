use super::Rates;
pub static FITTED: [Rates; 2] = [
    Rates { text: [300; 103], signature: 200, empty_signature_bytes: 0 },
    Rates { text: [420; 103], signature: 270, empty_signature_bytes: 0 },
];
