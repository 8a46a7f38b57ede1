package dev.circuitbreaker.spring;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.spring.http.HostBreakers;
import java.nio.file.Path;
import java.util.Timer;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfiguration;

/** The arrows of docs/architecture.md. */
class ArchitectureTest {
    static final String CORE = "dev.circuitbreaker.core";
    static final String STARTER = "dev.circuitbreaker.spring";
    static final String KIT = STARTER + ".test";
    static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(CORE, STARTER);

    @Test
    void coreNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage(CORE + "..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(CORE + "..", "java..", "org.jspecify..")
                .check(PRODUCT);
    }

    @Test
    void eachLayerOfCoreKnowsOnlyThoseBelow() {
        DescribedPredicate<JavaClass> values = belongToAnyOf(
                        CallTimeoutException.class,
                        CircuitBreakerSnapshot.class,
                        CircuitBreakerConfig.class,
                        CircuitBreakerException.class,
                        CircuitBreakerListener.class,
                        CircuitState.class,
                        Command.class,
                        Outcome.class,
                        OutcomeClassifier.class,
                        StateChange.class,
                        Ticker.class)
                .or(resideInAPackage(CORE + ".util"));
        Architectures.layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("calls")
                .definedBy(resideInAPackage(CORE).and(DescribedPredicate.not(values)))
                .layer("engine")
                .definedBy(CORE + ".engine")
                .layer("rules")
                .definedBy(CORE + ".rules..")
                .layer("values")
                .definedBy(values)
                .whereLayer("calls")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("engine")
                .mayOnlyBeAccessedByLayers("calls")
                .whereLayer("rules")
                .mayOnlyBeAccessedByLayers("calls", "engine")
                .check(PRODUCT);
    }

    @Test
    void theStarterKnowsNoRule() {
        noClasses()
                .that()
                .resideInAPackage(STARTER + "..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(CORE + ".rules..")
                .check(PRODUCT);
    }

    @Test
    void featuresDoNotKnowOneAnother() {
        slices().matching(STARTER + ".(*)..")
                .should()
                .notDependOnEachOther()
                .ignoreDependency(resideInAPackage("..autoconfigure"), alwaysTrue())
                .ignoreDependency(alwaysTrue(), resideInAPackage("..setup").or(resideInAPackage("..reactive")))
                .ignoreDependency(resideInAPackage("..aop.."), simpleName("ObservedCall"))
                .ignoreDependency(resideInAPackage("..cloud"), simpleName("Statuses"))
                .ignoreDependency(resideInAPackage("..balancer"), belongToAnyOf(HostBreakers.class))
                .ignoreDependency(resideInAPackage("..jdbc"), simpleName("SqlTrouble"))
                .ignoreDependency(resideInAPackage("..fleet"), belongToAnyOf(Fleet.class))
                .check(PRODUCT);
    }

    @Test
    void whatUsersImportKnowsNoFeature() {
        noClasses()
                .that()
                .resideInAPackage(STARTER)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(STARTER + ".*")
                .check(PRODUCT);
    }

    @Test
    void onlyTheKitNeedsSpringsTestLibraries() {
        noClasses()
                .that()
                .resideOutsideOfPackage(KIT)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(KIT, "org.springframework.test..", "org.springframework.boot.test..")
                .check(PRODUCT);
    }

    @Test
    void onlyTheFleetTheSchedulerAndTheChartStartThreads() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..fleet")
                .and()
                .haveNameNotMatching(".*\\.(RecentCalls|SystemScheduler)")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Executors.class, Timer.class, ScheduledThreadPoolExecutor.class)
                .orShould()
                .callMethod(Thread.class, "start")
                .check(PRODUCT);
    }

    @Test
    void aFeaturesPublicTypesAreMarkedInternal() {
        assertThat(PRODUCT)
                .filteredOn(type -> type.getPackageName().startsWith(STARTER + ".")
                        && !type.getPackageName().equals(KIT)
                        && type.isTopLevelClass()
                        && type.getModifiers().contains(JavaModifier.PUBLIC)
                        && !type.isAnnotatedWith(AutoConfiguration.class))
                .isNotEmpty()
                .allSatisfy(type -> assertThat(
                                Path.of("src/main/java", type.getName().replace('.', '/') + ".java"))
                        .content()
                        .containsPattern("(?m)^/\\*\\*[\\s*]+Internal\\."));
    }

    @Test
    void noPackageIsInACircle() {
        slices().matching(STARTER + ".(**)").should().beFreeOfCycles().check(PRODUCT);
        slices().matching(CORE + ".(**)").should().beFreeOfCycles().check(PRODUCT);
    }
}
