package report

import (
	"fmt"
	"strings"
)

// Kind is one of the reports.
type Kind struct {
	Name  string
	Title string
	About string
	Days  int // the length of its period, if none is given

	keptDays      int  // how long the standard wants the log kept, if it says
	reviewedDaily bool // it wants each day reviewed

	integrity, coverage string // the controls that the log's own state serves
	review              string // and that which the sign-offs serve
	parts               []part
}

// part gives a topic the control that it serves in one report.
type part struct {
	*topic
	control string
}

const (
	pciDaily      = "PCI DSS 10.4.1; HIPAA 164.308(a)(1)(ii)(D)"
	soxAccess     = "SOX 404 ITGC: access to programs and data"
	soxChanges    = "SOX 404 ITGC: program changes"
	soxOperations = "SOX 404 ITGC: computer operations"
	hipaaAudit    = "45 CFR 164.312(b), audit controls"
	hipaaReview   = "45 CFR 164.308(a)(1)(ii)(D), activity review"
	hipaaLogins   = "45 CFR 164.308(a)(5)(ii)(C), log-in monitoring"
)

// Kinds lists the reports.
var Kinds = []*Kind{{
	Name: "daily", Title: "Daily review", Days: 1,
	About: "What is new or unusual: accounts, addresses, statement shapes, bursts of denials, " +
		"large reads and risky statements.",
	integrity: "PCI DSS 10.3.4", coverage: "PCI DSS 10.7.2", review: pciDaily,
	parts: []part{
		{newAccounts, pciDaily},
		{newAddresses, pciDaily},
		{denialBursts, "PCI DSS 10.2.1.4; HIPAA 164.308(a)(5)(ii)(C)"},
		{unusualReads, pciDaily},
		{riskyStatements, pciDaily},
		{newShapes, pciDaily},
		{denials, "PCI DSS 10.2.1.4"},
		{privilegedActivity, "PCI DSS 10.2.1.2"},
		{logEvents, "PCI DSS 10.2.1.6"},
		{stoppedByRules, pciDaily},
		{ruleMatches, pciDaily},
		{sensitiveInPages, pciDaily},
	},
}, {
	Name: "pci", Title: "PCI DSS evidence", Days: 90, keptDays: 365, reviewedDaily: true,
	About: "The database events that requirement 10 of PCI DSS version 4 asks to have logged. " +
		"The sensitive data is taken to be cardholder data.",
	integrity: "PCI DSS 10.3.4 and 10.5.1", coverage: "PCI DSS 10.7.2", review: "PCI DSS 10.4.1 and 10.4.3",
	parts: []part{
		{sensitiveByPeople, "PCI DSS 10.2.1.1"},
		{sensitiveByApplications, "PCI DSS 10.2.1.1"},
		{privilegedActivity, "PCI DSS 10.2.1.2"},
		{interactiveApplications, "PCI DSS 10.2.1.2"},
		{logAccess, "PCI DSS 10.2.1.3"},
		{denialBursts, "PCI DSS 10.2.1.4"},
		{denials, "PCI DSS 10.2.1.4"},
		{accountChanges, "PCI DSS 10.2.1.5"},
		{logEvents, "PCI DSS 10.2.1.6"},
		{loggingChanges, "PCI DSS 10.2.1.6"},
		{schemaChanges, "PCI DSS 10.2.1.7"},
		{stoppedByRules, "PCI DSS 10.2.1.4"},
		{sensitiveInPages, "PCI DSS 10.2.1.1"},
	},
}, {
	Name: "sox", Title: "SOX evidence", Days: 90,
	About: "Changes to privileges, schema and data, and misuse of application accounts, " +
		"for the IT general controls (ITGC) over financial reporting.",
	integrity: soxOperations, coverage: soxOperations, review: soxOperations,
	parts: []part{
		{accountChanges, soxAccess},
		{schemaChanges, soxChanges},
		{dataChangesByPeople, soxAccess},
		{movedApplications, soxAccess},
		{interactiveApplications, soxAccess},
		{privilegedActivity, soxAccess},
		{denials, soxAccess},
		{loggingChanges, soxOperations},
		{logEvents, soxOperations},
		{logAccess, soxOperations},
		{stoppedByRules, soxAccess},
	},
}, {
	Name: "hipaa", Title: "HIPAA evidence", Days: 90,
	About: "Who used the sensitive data, which is taken to be protected health information: with privileges, " +
		"in bulk or after hours.",
	integrity: hipaaAudit, coverage: hipaaAudit, review: hipaaReview,
	parts: []part{
		{sensitiveByPrivileged, hipaaReview},
		{sensitiveInBulk, hipaaReview},
		{sensitiveAfterHours, hipaaReview},
		{sensitiveByPeople, hipaaAudit},
		{sensitiveByApplications, hipaaAudit},
		{denialBursts, hipaaLogins},
		{denials, hipaaLogins},
		{accountChanges, "45 CFR 164.308(a)(4)(ii)(C), access establishment and modification"},
		{loggingChanges, hipaaAudit},
		{logEvents, hipaaAudit},
		{logAccess, hipaaAudit},
		{stoppedByRules, hipaaReview},
		{sensitiveInPages, hipaaReview},
	},
}}

// Find gives the report of that name.
func Find(name string) (*Kind, error) {
	var names []string
	for _, k := range Kinds {
		if strings.EqualFold(k.Name, name) {
			return k, nil
		}
		names = append(names, k.Name)
	}
	return nil, fmt.Errorf("there is no report %.80q: want one of %s", name, strings.Join(names, ", "))
}
