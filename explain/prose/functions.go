package prose

import (
	"fmt"
	"strings"

	"sqlgloss/sqlgraph/query"
)

// A function is told by a label or a template for its number of arguments, or
// else shown as a call.
type function struct {
	// forms[n] is for n arguments. One with $1, $2 is a template. Any other is a
	// label: "the LABEL", or "the LABEL of a and b".
	forms map[int]string
	many  string // the label for two or more arguments
	time  bool
}

var functions = map[string]function{}

func init() {
	add := func(names string, f function) {
		for name := range strings.SplitSeq(names, ",") {
			functions[name] = f
		}
	}
	const orElse = "$1 (or $2 if that has no value)"
	type forms = map[int]string
	for names, label := range map[string]string{
		"now,current_timestamp,localtime,localtimestamp": "current time", "sysdate": "system clock's time",
		"curdate,current_date": "current date", "utc_timestamp": "current UTC time", "utc_date": "current UTC date",
	} {
		add(names, function{forms: forms{0: label, 1: "the " + label + " to $1 decimal places"}, time: true})
	}
	for names, label := range map[string]string{
		"curtime,current_time":          "current time of day",
		"database,schema":               "name of the current database",
		"user,session_user,system_user": "login name",
		"current_user":                  "current account",
		"version":                       "server version",
		"connection_id":                 "connection id",
		"last_insert_id":                "last generated id",
		"current_role":                  "current role",
		"found_rows":                    "number of rows that the previous query found",
		"row_count":                     "number of rows that the previous statement changed",
	} {
		add(names, function{forms: forms{0: label}})
	}
	for names, label := range map[string]string{
		"length,octet_length":          "length in bytes",
		"char_length,character_length": "length in characters",
		"lower,lcase":                  "lower-case form",
		"upper,ucase":                  "upper-case form",
		"abs":                          "absolute value",
		"sqrt":                         "square root",
		"floor":                        "rounded-down value",
		"ceil,ceiling":                 "rounded-up value",
		"year":                         "year",
		"month":                        "month number",
		"quarter":                      "quarter",
		"day,dayofmonth":               "day of the month",
		"dayname":                      "weekday name",
		"monthname":                    "month name",
		"hour":                         "hour",
		"minute":                       "minute",
		"time":                         "time of day",
		"md5":                          "MD5 hash",
		"sha,sha1":                     "SHA-1 hash",
		"crc32":                        "CRC-32 checksum",
		"hex":                          "hexadecimal form",
		"reverse":                      "reverse",
		"password":                     "password hash",
		"json_unquote":                 "unquoted text",
		"json_length":                  "JSON length",
		query.Negative:                 "negative",
		query.BitNot:                   "bitwise inverse",
		query.DefaultOf:                "default value",
		"second":                       "second",
		"week":                         "week number",
		"weekofyear":                   "ISO week number",
		"dayofyear":                    "day of the year",
		"dayofweek":                    "day of the week (Sunday is 1)",
		"weekday":                      "day of the week (Monday is 0)",
		"yearweek":                     "year and week",
		"time_to_sec":                  "length in seconds",
		"to_days":                      "day number since year 0",
		"ln,log":                       "natural logarithm",
		"exp":                          "exponential",
		"sign":                         "sign",
		"to_base64":                    "Base64 form",
		"from_base64":                  "Base64-decoded form",
		"unhex":                        "hexadecimal-decoded form",
		"ascii":                        "first character code",
		"inet_aton":                    "numeric IP address",
		"inet_ntoa":                    "dotted IP address",
		"uuid_to_bin":                  "binary UUID",
		"bin_to_uuid":                  "text UUID",
		"json_keys":                    "JSON keys",
	} {
		add(names, function{forms: forms{1: label}})
	}
	for names, f := range map[string]function{
		"date":           {forms: forms{1: "date"}, time: true},
		"last_day":       {forms: forms{1: "last day of the month"}, time: true},
		"from_unixtime":  {forms: forms{1: "the time that the Unix timestamp $1 stands for"}, time: true},
		"unix_timestamp": {forms: forms{0: "current Unix timestamp", 1: "Unix timestamp"}},
		"concat":         {forms: forms{1: "text form"}, many: "joined text"},
		"coalesce":       {forms: forms{2: orElse}, many: "first available value"},
		"quote":          {forms: forms{1: "$1 in quotes"}},
		"greatest":       {many: "greatest"},
		"least":          {many: "least"},
		"ifnull":         {forms: forms{2: orElse}},
		"nullif":         {forms: forms{2: "$1 (or no value if that is $2)"}},
		"round":          {forms: forms{1: "rounded value", 2: "$1 rounded to $2 decimal places"}},
		"truncate":       {forms: forms{2: "$1 cut to $2 decimal places"}},
		"pow,power":      {forms: forms{2: "$1 to the power of $2"}},
		"trim": {forms: forms{
			1: "trimmed form",
			2: "$1 with $2 trimmed from both ends",
			3: "$1 with $2 trimmed from $3",
		}},
		"ltrim":            {forms: forms{1: "left-trimmed form"}},
		"rtrim":            {forms: forms{1: "right-trimmed form"}},
		"left":             {forms: forms{2: "the first $2 characters of $1"}},
		"right":            {forms: forms{2: "the last $2 characters of $1"}},
		"substr,substring": {forms: forms{2: "the text of $1 from position $2", 3: "$3 characters of $1 from position $2"}},
		"replace":          {forms: forms{3: "$1 with each $2 replaced by $3"}},
		"locate,position":  {forms: forms{2: "the position of $1 in $2"}},
		"instr":            {forms: forms{2: "the position of $2 in $1"}},
		"find_in_set":      {forms: forms{2: "the position of $1 in the comma-separated list $2"}},
		"datediff":         {forms: forms{2: "the number of days from $2 to $1"}},
		"timestampdiff":    {forms: forms{3: "the number of $1 from $2 to $3"}},
		"extract":          {forms: forms{2: "the $1 of $2"}},
		"date_format":      {forms: forms{2: "$1 in the format $2"}},
		"json_extract":     {forms: forms{2: "the JSON value at $2 in $1"}},
		"convert":          {forms: forms{2: "$1 converted to the character set $2"}},
		"rand":             {forms: forms{0: "a random number", 1: "a random number from the seed $1"}},
		"uuid":             {forms: forms{0: "a new UUID"}},
		"sleep":            {forms: forms{1: "the outcome of waiting $1 seconds"}},
		"benchmark":        {forms: forms{2: "the outcome of computing $2 over and over, $1 times"}},
		"load_file":        {forms: forms{1: "the contents of the server file $1"}},
		"get_lock":         {forms: forms{2: "the outcome of taking the named lock $1 within $2 seconds"}},
		"release_lock":     {forms: forms{1: "the outcome of releasing the named lock $1"}},
		"nextval":          {forms: forms{1: "the next number drawn from the sequence $1"}},
		"substring_index":  {forms: forms{3: "$1 cut at occurrence $3 of $2 (counted from the end if negative)"}},
		"lpad":             {forms: forms{3: "$1 made $2 characters long with $3 on its left"}},
		"rpad":             {forms: forms{3: "$1 made $2 characters long with $3 on its right"}},
		"repeat":           {forms: forms{2: "$1 repeated $2 times"}},
		"format":           {forms: forms{2: "$1 written with $2 decimal places"}},
		"regexp_replace":   {forms: forms{3: "$1 with each match of the regular expression $2 replaced by $3"}},
		"str_to_date":      {forms: forms{2: "the date that $1 spells in the format $2"}, time: true},
		"convert_tz":       {forms: forms{3: "$1 moved from the time zone $2 to $3"}, time: true},
		"timediff":         {forms: forms{2: "the time from $2 to $1"}},
		"sha2":             {forms: forms{2: "the SHA-2 hash of $1 with $2 bits"}},
		"aes_encrypt":      {forms: forms{2: "$1 encrypted with the key $2"}},
		"aes_decrypt":      {forms: forms{2: "$1 decrypted with the key $2"}},
		"json_set":         {forms: forms{3: "the JSON in $1 with the value at $2 set to $3"}},
		"json_remove":      {forms: forms{2: "the JSON in $1 without the value at $2"}},
		"json_contains": {forms: forms{
			2: "whether the JSON in $1 contains $2",
			3: "whether the JSON at $3 in $1 contains $2",
		}},
		"json_memberof":  {forms: forms{2: "whether the JSON array $2 holds $1"}},
		"json_valid":     {forms: forms{1: "whether $1 is valid JSON"}},
		"json_array":     {many: "JSON array"},
		"concat_ws":      {forms: overRest("%s joined with $1 in between")},
		"field":          {forms: overRest("the position of $1 among %s")},
		query.Cast:       {forms: forms{2: "$1 converted to $2"}},
		query.Collate:    {forms: forms{2: "$1 (compared by the text rules $2)"}},
		query.TextSearch: {forms: forms{3: "the relevance of $1 to a search for $2 in $3"}},
	} {
		add(names, f)
	}
}

// overRest makes the templates of a function whose arguments after the first are a series.
func overRest(format string) map[int]string {
	forms := map[int]string{}
	rest := []string{"$2"}
	for n := 3; n <= 9; n++ {
		rest = append(rest, fmt.Sprint("$", n))
		forms[n] = fmt.Sprintf(format, Series(rest, "and"))
	}
	return forms
}

func form(e *query.Expr) (text string, template bool) {
	if e.Op != "" {
		return "", false
	}
	f := functions[e.Name]
	text = f.forms[len(e.Args)]
	if text == "" && len(e.Args) > 1 {
		text = f.many
	}
	return text, strings.Contains(text, "$") || strings.HasPrefix(text, "a ")
}

// Label returns the English name of a function's result, if it has one.
func Label(e *query.Expr) string {
	if text, template := form(e); !template {
		return text
	}
	return ""
}

// Template returns the phrase for a function, with $1, $2 and so on for its
// arguments, if it has one.
func Template(e *query.Expr) string {
	if text, template := form(e); template {
		return text
	}
	return ""
}

// Call names a function as SQL does.
func Call(e *query.Expr) string {
	if e.Op != "" {
		return Qualified(e.Op, e.Name)
	}
	return Name(strings.ToUpper(e.Name))
}
