package link

import "strings"

// kindred groups words that databases and their users put for one another,
// and that word vectors do not set close enough.
const kindred = `customer client buyer shopper purchaser patron account|employee staff worker personnel headcount agent
film movie|track song tune|product item article goods merchandise sku|category genre type kind class segment
order purchase sale|invoice bill receipt|supplier vendor provider|store shop branch outlet
salary wage pay earning compensation
manager boss supervisor|country nation|city town|phone telephone mobile cell|email mail|user member subscriber
teacher instructor professor lecturer tutor|student pupil|doctor physician|car vehicle automobile
company firm business organization
title position role job|price cost rate fee charge|sex gender|zip postcode postal|author writer|stock inventory
length duration runtime|quantity unit|state province|course class|rating score star grade|description summary text
article story post|manufacturer maker builder producer|reason cause|test sample measurement reading
lender investor backer|item part component material|plant factory site
writer journalist reporter|pupil learner trainee|guest visitor
refund repayment|tenant renter|owner landlord|driver courier|trip journey ride|meeting session|fault defect failure
comment remark note|photo picture image|team squad club|match game fixture|region area zone district
quantity tonnage volume`

// implied gives the names of the columns that words speak of without naming them.
const implied = `long longer longest short shorter shortest lasting running: length duration runtime minute second hour
old older oldest young younger youngest born age aged eldest: age birth born birthday birthdate
cheap cheaper cheapest expensive priciest pricey costly priced: price cost rate fee
dollars euros usd: price cost amount total
revenue sales turnover income earned takings: amount total price revenue payment
spend spent spending spender money paid: amount total price revenue payment cost
heavy heavier heaviest light lighter lightest weighs weigh: weight
tall taller tallest: height|fast faster fastest slow slower slowest: speed|far farthest nearest closest: distance
big bigger biggest large larger largest small smaller smallest: size area capacity hectare acre amount
north northern northernmost south southern southernmost: latitude|east eastern west western: longitude
hot hotter hottest warm warmer warmest cold colder coldest degrees: temperature temp|deep deeper deepest: depth
wide wider widest: width|high higher highest: height altitude elevation
wrote written writes: author writer|built builds made: manufacturer maker builder|taught teaches: teacher instructor
raised opened filed submitted: created
finished done: completed closed|began begun: started|joined: hired signup|shut: closed|cost costs: price amount fee
populous populated people inhabitants residents: population
sold selling bought purchased ordered: quantity sale order invoice purchase
female females male males women men: sex gender|speak speaks spoken speaking: language
surname: last family|forename: first given
reports reporting manages supervises: manager supervisor boss
live lives living based located: city country address location state`

// hints maps the stem of a question's word to the stems of names that it suggests.
var hints = func() map[string]map[string]bool {
	hints := map[string]map[string]bool{}
	for _, entry := range strings.FieldsFunc(kindred+"|"+implied, func(r rune) bool { return r == '|' || r == '\n' }) {
		said, names, oneWay := strings.Cut(entry, ":")
		if !oneWay {
			names = said
		}
		for _, word := range strings.Fields(said) {
			if hints[stem(word)] == nil {
				hints[stem(word)] = map[string]bool{}
			}
			for _, name := range strings.Fields(names) {
				hints[stem(word)][stem(name)] = true
			}
		}
	}
	return hints
}()
