//! The images inside an item's content.

use serde_json::{Value, json};

use crate::model::Content;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

impl Image {
    pub fn api_block(&self) -> Value {
        json!({"type": "image", "source": {"type": "base64", "media_type": self.media_type, "data": self.base64}})
    }
}

impl Content {
    /// The exact JSON is one block in a message, and a list of them in a tool result.
    pub fn pictures(&self) -> Vec<Image> {
        let exact = self.exact.as_deref().filter(|_| self.images > 0);
        let exact: Value = exact.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        let image = |block: &Value| {
            let field = |name: &str| block["source"][name].as_str().map(str::to_owned);
            Some(Image { media_type: field("media_type")?, base64: field("data")? })
        };
        let blocks = exact.as_array().map_or(std::slice::from_ref(&exact), Vec::as_slice);
        blocks.iter().filter(|block| block["type"] == "image").filter_map(image).collect()
    }
}
