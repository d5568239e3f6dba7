//! The kinds of change between two versions.

macro_rules! rules {
    ($($variant:ident $name:literal $purpose:literal)*) => {
        /// A kind of change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $(#[doc = $purpose] $variant,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The rule's name in reports. Scripts match on it, so it never changes.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What the rule is about, as a sentence.
            pub fn purpose(self) -> &'static str {
                match self { $(Self::$variant => $purpose,)* }
            }
        }
    };
}

rules! {
    MessageAdded "message-added" "Older peers cannot send or receive a new message."
    MessageRemoved "message-removed" "A removed message from an older peer is dropped, and none reaches it."
    MessageRenamed "message-renamed" "Messages are matched by name."
    MessageMoved "message-moved" "A message travels on its channel in the settled version."
    DirectionChanged "direction-changed" "A message keeps its sender."
    ReplyChanged "reply-changed" "A message is a request in all versions or in none."
    KeyChanged "key-changed" "A message has its key in the settled version."
    IdChanged "id-changed" "A message has its id in the settled version."
    SizeLimitChanged "size-limit-changed" "A message above the other version's `max_size` is refused."
    ChannelAdded "channel-added" "Older peers lack a new channel."
    ChannelRemoved "channel-removed" "Older peers keep a removed channel."
    ChannelRenamed "channel-renamed" "Channels are matched by name."
    DeliveryChanged "delivery-changed" "A channel has its delivery in the settled version."
    EntityAdded "entity-added" "Older peers see no entities of a new kind."
    EntityRemoved "entity-removed" "Entities of a removed kind cross in neither direction."
    EntityRenamed "entity-renamed" "Entities are matched by name."
    InputAdded "input-added" "Older peers exchange no inputs."
    InputRemoved "input-removed" "An older client's inputs are dropped."
    InputRenamed "input-renamed" "The input is matched by name."
    TableAdded "table-added" "Older peers lack a new table."
    TableRemoved "table-removed" "A removed table stays empty for older clients."
    TableRenamed "table-renamed" "Tables are matched by name."
    TableDataAdded "table-data-added" "Entries from an older server need a value for new data."
    TableDataRemoved "table-data-removed" "Older clients need a value for removed data."
    KeepChanged "keep-changed" "Both sides must reset a table at the same time."
    CapacityChanged "capacity-changed" "A handle beyond the smaller capacity resolves to `None`."
    FieldAdded "field-added" "What older peers send needs a value for a new field."
    FieldRemoved "field-removed" "Older peers need a value for a removed field."
    FieldRenamed "field-renamed" "Fields are matched by name."
    FieldConverted "field-converted" "An expression makes a field from those of the other version."
    ConversionInvalid "conversion-invalid" "An expression must fit the fields of both versions."
    FieldsReordered "fields-reordered" "Fields are put into the order of the settled version."
    VariantAdded "variant-added" "Older peers need a variant that they know."
    VariantRemoved "variant-removed" "A removed variant from an older peer needs a replacement."
    VariantRenamed "variant-renamed" "Variants are matched by name."
    VariantsReordered "variants-reordered" "Variants have their indices in the settled version."
    EncodingChanged "encoding-changed" "A value is rounded to the step or the bits of the settled version."
    PredictChanged "predict-changed" "Deltas are coded as the settled version says."
    ModelChanged "model-changed" "Deltas are coded with the settled version's model."
    AudienceChanged "audience-changed" "A field that is private in either version stays private."
    OptionalChanged "optional-changed" "An absent value needs a stand-in where the field is required."
    ArrayLengthChanged "array-length-changed" "The longer array needs values for its further items."
    RangeChanged "range-changed" "One version can hold numbers that the other cannot."
    LengthChanged "length-changed" "One version can hold longer strings or lists than the other."
    TypeConverted "type-converted" "Some types become each other with no expression."
    NameReused "name-reused" "A name with two meanings needs hints that say which is which."
    TypeChanged "type-changed" "Only an expression translates between unrelated types."
}
